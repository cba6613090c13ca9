"""Steps, test cycles, money and time."""

import random
import threading
import time
from dataclasses import replace
from decimal import Decimal

import pytest
from host import PRICE, bash, claim, solve, write

from pawl.core.events import ModelReplied
from pawl.core.journal import Journal
from pawl.core.ledger import Ledger
from pawl.core.money import Price
from pawl.core.settings import Rails
from pawl.models import metered
from pawl.testing import Turn, call


def greedy(count=60):
    return [replace(bash(f"echo {n} > draft{n}"), output_tokens=10**6) for n in range(count)]


def test_the_step_cap_warns_then_saves_the_work(make_host):
    host = make_host(rails={"max_steps": 3})
    outcome = host.run([write(f"draft{n}.py", "x\n") for n in range(9)]).features["add"]
    assert (outcome["stop"], len(host.model.requests)) == ("step_cap", 3) and host.clean()
    assert "Steps left: 1" in host.model.told(1) and host.git("show", f"{outcome['saved']}:draft2.py") == "x"


@pytest.mark.slow
def test_the_cycle_cap_still_allows_a_claim_after_the_last_test_run(make_host):
    host = make_host(rails={"max_test_cycles": 2})
    assert host.run([call("run_tests")] * 3).features["add"]["stop"] == "cycle_cap"
    assert "1 failed" in host.model.told(0) and "NotImplementedError" in host.model.told(0)
    turns = [call("run_tests"), solve()[0], call("run_tests"), claim()]
    assert host.run(turns, "--feature", "add").exit_code == 0 and "1 passed" in host.model.told(2)


@pytest.mark.slow
def test_the_runs_ceiling_is_remembered_until_it_is_raised(make_host):
    host = make_host(rails={"max_cost_usd": 0.4})
    turns = iter(greedy())
    model, result = host.script(lambda request: next(turns)), host.run()
    calls = len(model.requests)
    assert result.exit_code == 3 and host.clean() and host.statuses() == {"add": "pending"}
    assert Decimal("0.37") < model.bill(PRICE) == Decimal(str(result.report["cost_usd"])) <= Decimal("0.4")
    assert model.requests[2]["max_tokens"] < model.requests[0]["max_tokens"]
    assert host.run().exit_code == 3 and len(model.requests) == calls
    host.configure(safety_rails={"max_cost_usd": 2})
    turns = iter(solve())
    again = host.run()
    assert again.exit_code == 0 and again.report["run"] == result.report["run"]
    assert len(model.requests[calls]["messages"]) == 2 * calls + 1 and host.read("draft2") == "2\n"


@pytest.mark.slow
def test_new_forgets_the_spend(make_host):
    host = make_host(rails={"max_cost_usd": 0.1})
    assert host.run(greedy()).exit_code == 3
    result = host.run(solve(), "--new")
    assert result.exit_code == 0 and result.report["cost_usd"] < 0.05


@pytest.mark.slow
def test_a_features_ceiling_blocks_it_and_the_run_goes_on(make_host):
    host = make_host("negate", "add", rails={"max_feature_cost_usd": 0.1, "max_attempts": 3})
    result = host.run(greedy(1) + solve())
    assert result.features["negate"]["stop"] == "cost_cap"
    assert (result.exit_code, host.statuses()) == (1, {"negate": "blocked", "add": "done"})


def test_the_ceiling_holds_with_its_hook_switched_off(make_host):
    host = make_host(files={".pawl/hooks/cost_ceiling.py": ""}, rails={"max_cost_usd": 0.25})
    assert host.run(greedy()).exit_code == 3 and host.model.bill(PRICE) <= Decimal("0.25")


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 30))])
def test_the_bill_never_passes_the_ceiling(make_host, monkeypatch, seed):
    monkeypatch.setattr(metered, "FIRST_WAIT", 0)
    dice = random.Random(seed)
    ceiling = Decimal(dice.randint(3, 90)) / 100

    def turn(n):
        action = dice.choice([bash(f"seq {n} {dice.randint(1, 9000)}"), write(f"f{n}", "é" * dice.randint(1, 9000))])
        fault = dice.choice([None] * 6 + ["cut", "drop", "error_event"])
        return dice.choice(
            [replace(action, output_tokens=10 ** dice.randint(2, 6), fault=fault)] * 8 + [Turn(status=529)]
        )

    host = make_host(rails={"max_cost_usd": float(ceiling), "max_steps": 500}, context={"max_tokens": 20_000})
    model = host.script([turn(n) for n in range(500)])
    for _ in range(2):
        result = host.run()
        assert result.exit_code == 3
        assert model.bill(PRICE) <= Decimal(str(result.report["cost_usd"])) <= ceiling


def test_calls_in_flight_together_stay_under_the_ceiling():
    price, journal = Price.parse(PRICE), Journal()
    ledger = Ledger(journal, Rails(1, 1, 1, 0.3, 1, 1, None))

    def spend(session):
        while intent := ledger.reserve(session, f"feature {int(session) % 4}", price, 900, 5000):
            journal.write(intent)
            time.sleep(0.001)
            journal.write(ModelReplied([], "", [], "end_turn", {}, intent.reserved, session=session))

    threads = [threading.Thread(target=spend, args=[str(n)]) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Decimal("0.99") < ledger.spent <= 1
    assert all(ledger.budgets(f"feature {n}")[1].left >= 0 for n in range(4))


def test_every_kind_of_token_is_priced():
    usage = {"input_tokens": 10**6, "output_tokens": 10**6, "cache_read_input_tokens": 10**6}
    usage |= {"cache_creation_input_tokens": 2 * 10**6, "cache_creation": {"ephemeral_1h_input_tokens": 10**6}}
    assert Price.parse(PRICE).cost(usage) == Decimal("18.6")
    tiered = Price.parse({"input": 1, "output": 1, "long_above": 10, "long_factor": 5})
    assert (tiered.cost({"input_tokens": 10}), tiered.cost({"input_tokens": 11})) == (
        Decimal("1e-5"),
        Decimal("5.5e-5"),
    )


@pytest.mark.slow
def test_the_time_ceiling_cuts_a_command_short_and_leaves_the_feature_open(make_host):
    host = make_host(rails={"max_minutes": 0.03})
    result = host.run([bash("sleep 200", timeout=300), *solve()])
    assert (result.exit_code, result.features["add"]["stop"]) == (3, "time_cap")
    assert host.statuses() == {"add": "pending"} and host.run().exit_code == 3


@pytest.mark.slow
def test_the_rate_limit_waits_for_the_oldest_call_to_age(make_host, monkeypatch):
    real_time, real_sleep, skipped = time.time, time.sleep, []
    monkeypatch.setattr(time, "time", lambda: real_time() + sum(skipped))
    monkeypatch.setattr(time, "sleep", lambda seconds: skipped.append(seconds) if seconds > 5 else real_sleep(seconds))
    host = make_host(rails={"max_calls_per_minute": 2})
    assert host.run([bash("echo 1"), bash("echo 2"), *solve()]).exit_code == 0
    times = [event["time"] for event in host.events("model_called")]
    assert times[2] - times[0] > 59.9 and times[3] - times[1] > 59.9
