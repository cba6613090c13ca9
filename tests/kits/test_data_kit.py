"""`pawl ask --kit data` on SQLite, with a scripted model."""

import json
import sys

import pytest
from askers import Asker, module_of
from databases import sqlite_shop
from host import claim
from repos import make_repo

from pawl.testing import call

QUESTION = "How much was paid?"
TOTAL = call("run_query", sql="SELECT sum(cents) AS cents FROM paid")


@pytest.fixture
def host(tmp_path):
    with Asker(tmp_path, "data", database="shop.db") as host:
        yield host


@pytest.mark.parametrize("place", ["in git", "outside git"])
def test_a_question_is_answered_and_a_write_waits_for_approval(host, place):
    if place == "in git":
        make_repo(host.root, {})
    before = sqlite_shop(host.root / "shop.db").read_bytes()
    sql = "UPDATE orders SET status = 'paid' WHERE id = 3"
    turns = [TOTAL, call("describe_schema"), TOTAL, call("run_query", sql=sql), call("propose_write", sql=sql), claim()]
    assert host.ask(QUESTION, turns).exit_code == 0
    offered = {tool["name"] for tool in host.model.requests[0]["tools"]}
    assert offered == {"describe_schema", "run_query", "propose_write", "complete_task", "give_up"}
    assert "describe_schema first" in host.model.told(0) and "cents\n2050" in host.model.told(2)
    assert "use propose_write" in host.model.told(3) and "queued for approval" in host.model.told(4)
    assert (host.root / "shop.db").read_bytes() == before

    (queued,) = json.loads(host.cli("approvals", "--json").stdout)["approvals"]
    assert queued["arguments"] == {"sql": sql}
    assert "Rows changed: 1." in host.cli("approvals", "approve", queued["id"]).stdout
    by_hand = host.cli("tool", "--kit", "data", "run_query", "--reasoning", "Look.", "--sql", TOTAL.calls[0][1]["sql"])
    assert "11950" in by_hand.stdout


def test_the_kits_key_does_not_trouble_the_coding_agent_and_a_typo_is_still_caught(host):
    host.script([claim()])
    assert host.cli("ask", "Say hello.").exit_code == 0 and "run_query" not in json.dumps(host.model.requests)
    host.put({"agent.yaml": "databse: shop.db"})
    assert "Did you mean `database`?" in host.cli("ask", "Say hello.").stderr


def test_a_faulty_set_up_is_refused_before_any_model_call(host, monkeypatch):
    def refusal(database):
        host.put({"agent.yaml": json.dumps({"database": database})})
        result = host.ask(QUESTION, [])
        assert result.exit_code == 2 and host.model.requests == []
        return result.stderr

    assert "database: shop.db" in refusal(None) and "not a database" in refusal("agent.yaml")
    assert "names no file: shop.db" in refusal("shop.db") and not (host.root / "shop.db").exists()
    assert "SHOP_URL, which is not set" in refusal("${SHOP_URL}")
    assert "hunter2" not in refusal("host=127.0.0.1 password=hunter2")
    for module in ("psycopg", "sqlglot"):
        monkeypatch.setitem(sys.modules, module, None)
        said = refusal("postgresql://127.0.0.1/shop")
        assert "`data` extra" in said
        assert module in said.partition("pip install")[2]


@pytest.mark.parametrize("written", ["p%40ss%2Fw%3Ard", "p@ss/w:rd", "${PASSWORD}"])
def test_a_password_may_hold_any_character(monkeypatch, written):
    monkeypatch.setenv("PASSWORD", "p@ss/w:rd")
    url = module_of("data", "_database").expand(
        f"postgresql+psycopg://me:{written}@127.0.0.1:6543/shop?sslmode=require"
    )
    wanted = {"user": "me", "password": "p@ss/w:rd", "host": "127.0.0.1", "port": "6543", "sslmode": "require"}
    assert wanted.items() <= module_of("data", "_postgres").options_of(url).items()
