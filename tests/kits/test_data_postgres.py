"""The data kit on a real PostgreSQL server, as a superuser: no privilege does a layer's work for it."""

import json
import os

import pytest
from askers import Asker, module_of
from databases import COUNTING, SHOP, postgres_server
from desks import tools_of
from host import claim

from pawl import ToolError
from pawl.testing import call

pytestmark = pytest.mark.slow
MORE = """
CREATE SEQUENCE ids;
CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders';
CREATE TYPE size AS ENUM ('small', 'large');
CREATE TABLE "Parcels" (size size NOT NULL);
COMMENT ON COLUMN orders.cents IS 'Without tax.';
"""
HIDDEN = ["WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone", "SELECT * INTO copy FROM orders"]
STATE = """SELECT (SELECT sum(cents) FROM orders), (SELECT count(*) FROM pg_class), (SELECT is_called FROM ids)"""


@pytest.fixture(scope="module")
def url():
    with postgres_server() as (_, port):
        yield f"postgresql://test@127.0.0.1:{port}/postgres"


@pytest.fixture(autouse=True)
def owner(url):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {SHOP} {MORE}")
        yield lambda sql: (cursor := connection.execute(sql)).description and cursor.fetchall()


@pytest.fixture
def use(url, tmp_path):
    with tools_of("data", tmp_path, database=url) as use:
        yield use


@pytest.mark.parametrize(
    "sql",
    [
        *HIDDEN,
        "DELETE FROM orders",
        "SELECT wipe()",
        "SELECT nextval('ids')",
        "SELECT 1; COMMIT; DELETE FROM orders; COMMIT",
        "SELECT set_config('transaction_read_only', 'off', false), wipe()",
    ],
)
def test_with_no_parser_the_connection_refuses_a_write(url, owner, sql):
    before = owner(STATE)
    with pytest.raises(ToolError, match="PostgreSQL says"):
        module_of("data", "_postgres").Postgres(url, 5).read(sql, 10)
    assert owner(STATE) == before


@pytest.mark.parametrize("sql", [*HIDDEN, "SELECT nextval('ids')"])
def test_with_a_writable_connection_the_parser_refuses_a_write(url, owner, use, monkeypatch, sql):
    source, before = module_of("data", "_database").Postgres, owner(STATE)
    monkeypatch.setattr(source, "read", lambda self, sql, limit: self.write(sql))
    assert "propose_write" in use("run_query", sql=sql).text and owner(STATE) == before
    source(url, 5).read(sql, 1)
    assert owner(STATE) != before


def test_the_schema_has_keys_enums_and_comments(use):
    text = use("describe_schema").text
    for part in ("Dialect: postgres", "cents integer -- Without tax.", "REFERENCES customers(id)", "VIEW paid"):
        assert part in text
    assert "TABLE \"Parcels\"\n  size size ('small', 'large') NOT NULL" in text and "pg_class" not in text


def test_values_are_shown_as_the_database_has_them(use):
    values = "12.50, 'infinity'::date, interval '1 month', '{\"a\": 1}'::jsonb, ARRAY[1], name"
    text = use("run_query", sql=f"SELECT {values} FROM customers WHERE name LIKE '%&%'; -- the end").text
    assert text.splitlines()[-1] == '12.50, "infinity", "1 mon", "{\\"a\\": 1}", "[1]", "Zoë & Co"'


def test_rows_stop_at_1000_and_queries_time_out(url, use, tmp_path):
    note, _, *rows = use("run_query", sql=f"{COUNTING} SELECT i FROM n LIMIT ALL").text.splitlines()
    assert note.startswith("Stopped at 1,000 rows") and len(rows) == 1000
    with tools_of("data", tmp_path, database=url, query_timeout=0.2) as hasty:
        assert "timed out after 0.2 seconds" in hasty("run_query", sql="SELECT pg_sleep(600)").text


def test_an_approved_write_is_one_statement(use, owner):
    assert use("propose_write", sql="DELETE FROM orders; DELETE FROM customers").is_error
    assert owner("SELECT count(*) FROM orders") == [(3,)]


def test_a_reader_answers_and_an_approved_write_runs_as_another_role(tmp_path, url, owner):
    owner("CREATE ROLE reader LOGIN; GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON orders TO reader")
    os.environ["SHOP_URL"] = url
    change = call("propose_write", sql="DELETE FROM orders WHERE status LIKE 'can%'")
    turns = [call("describe_schema"), call("run_query", sql="SELECT sum(cents) FROM orders"), change, claim()]
    with Asker(tmp_path, "data", database=url.replace("test@", "reader@"), write_database="${SHOP_URL}") as host:
        assert host.ask("Total the orders, and drop those cancelled.", turns).exit_code == 0
    assert "TABLE customers" not in host.model.told(0) and "11950" in host.model.told(1)
    (queued,) = json.loads(host.cli("approvals", "--json").stdout)["approvals"]
    assert owner("SELECT count(*) FROM orders") == [(3,)]
    assert "Rows changed: 1." in host.cli("approvals", "approve", queued["id"]).stdout
    assert owner("SELECT count(*) FROM orders") == [(2,)]


def test_a_database_that_is_not_there_is_refused_without_showing_the_password(tmp_path, url):
    with Asker(tmp_path, "data", database=url.replace("test@", "test:p@ss/w0rd@") + "_typo") as host:
        result = host.ask("Total the orders.", [])
    assert result.exit_code == 2 and 'postgres_typo" does not exist' in result.stderr and "w0rd" not in result.stderr
