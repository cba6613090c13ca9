"""The model service at its worst, and conversations that outgrow its window."""

import json
import time
from dataclasses import replace

import pytest
from host import bash, solve

from pawl.core.money import prompt_tokens
from pawl.models import metered
from pawl.testing import Turn, call, say

HALF = bash("touch ran")


@pytest.fixture
def waits(monkeypatch):
    """Back-off passes in no time, and is recorded."""
    taken = []

    class Clock:
        sleep = taken.append
        time = staticmethod(time.time)
        monotonic = staticmethod(lambda: time.monotonic() + sum(taken))

    monkeypatch.setattr(metered, "time", Clock)
    return taken


def test_over_ten_minutes_of_faults_cost_no_attempt_and_no_half_reply_runs(make_host, waits):
    faults = [Turn(status=status) for status in (429, 500, 503, 529)] * 3
    faults += [replace(HALF, fault=fault) for fault in ("cut", "drop", "stall", "error_event")]
    host = make_host(rails={"max_steps": 2}, stall_seconds=1.5)
    result = host.run(faults + solve())
    assert result.exit_code == 0 and "ran" not in host.kept()
    assert sum(waits) > 600 and max(waits) <= 60 and result.stderr.count("Trying again in") == len(faults)


def test_replies_that_are_lost_count_against_the_features_ceiling(make_host, waits):
    host = make_host(rails={"max_feature_cost_usd": 0.5})
    result = host.run([replace(HALF, fault="cut")] * 20)
    assert result.features["add"]["stop"] == "cost_cap" and 0.4 < result.report["cost_usd"] <= 0.5


def test_retry_after_is_obeyed(make_host, waits):
    assert make_host().run([Turn(status=429, retry_after=7), *solve()]).exit_code == 0
    assert waits == [7]


@pytest.mark.slow
def test_an_outage_without_end_pauses_the_run_and_a_dead_address_costs_nothing(make_host, waits):
    host = make_host()
    result = host.run()  # the tests' default address, where nothing listens
    assert (result.exit_code, result.report["cost_usd"], host.statuses()) == (4, 0, {"add": "pending"})
    assert 600 < sum(waits) < 2000 and host.run(solve()).report["run"] == result.report["run"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("refusal", "fix"),
    [
        (Turn(status=401), "ANTHROPIC_API_KEY"),
        (Turn(status=400, error="Your credit balance is too low."), "Add credit"),
    ],
)
def test_a_bad_key_or_no_credit_stops_at_once(make_host, refusal, fix):
    host = make_host()
    result = host.run([solve()[0], refusal, solve()[1]])
    assert (result.exit_code, len(host.model.requests)) == (4, 2) and fix in result.report["stopped"]
    assert host.clean() and host.run().exit_code == 0


@pytest.mark.parametrize("reason", ["max_tokens", "schema_enforcement_failed", "a_reason_from_next_year"])
def test_a_reply_that_was_cut_short_is_discarded(make_host, reason):
    host = make_host()
    assert host.run([replace(HALF, stop_reason=reason), *solve()]).exit_code == 0
    assert "ran" not in host.kept() and "cut short" in host.model.sent(1)


def test_a_paused_turn_goes_on_unknown_blocks_are_kept_and_an_empty_reply_is_a_claim(make_host):
    strange = {"type": "hologram", "depth": 3}
    host = make_host()
    turns = [Turn(text="Searching.", blocks=[strange], stop_reason="pause_turn"), solve()[0], Turn()]
    assert host.run(turns).exit_code == 0
    assert strange in host.model.requests[2]["messages"][1]["content"]


def test_a_refusal_blocks_the_feature_without_another_attempt(make_host):
    host = make_host(rails={"max_attempts": 3})
    result = host.run([replace(HALF, stop_reason="refusal")])
    assert (result.features["add"]["stop"], len(host.model.requests)) == ("refused", 1)


LASTING = {
    "CLAUDE.md": "Root rule.\n",
    "api/CLAUDE.md": "Rule of the API.\n",
    "api/x.py": "x = 1\n",
    ".claude/skills/tax/SKILL.md": "---\ndescription: Tax\n---\nBody of the tax skill.\n",
}


def long_session():
    opening = [call("read_file", path="api/x.py"), call("load_skill", name="tax")]
    opening += [call("scratchpad", text="An old idea."), call("scratchpad", text="Try the left branch.")]
    return opening + [bash(f"seq {n}000 {n + 1}500") for n in range(1, 16)] + solve()


def assert_nothing_was_forgotten(host):
    first = json.dumps(host.model.requests[-1]["messages"][0])
    for words in ("Write add.", "Root rule.", "Rule of the API.", "Body of the tax skill.", "Try the left branch."):
        assert first.count(words) == 1, words
    assert "An old idea." not in first


def test_repeated_compaction_keeps_the_task_rules_skills_and_scratchpad(make_host):
    host = make_host(files=LASTING, context={"max_tokens": 14_000})
    host.script(long_session(), window=14_000)
    result = host.run()
    summaries = [n for n in range(len(host.model.requests)) if "nearly full" in host.model.sent(n)]
    assert result.exit_code == 0 and len(summaries) >= 2 and not host.events("model_failed")
    before, during = host.model.usage[summaries[0] - 1 : summaries[0] + 1]
    assert during["cache_read_input_tokens"] == prompt_tokens(before) and "Scripted summary" in host.model.sent()
    assert result.report["steps"] == len(host.model.requests)
    assert_nothing_was_forgotten(host)


def test_an_overflow_starts_the_conversation_again_and_teaches_the_real_window(make_host):
    host = make_host(files=LASTING)
    host.script(long_session(), window=14_000)
    assert host.run().exit_code == 0 and 1 <= len(host.events("model_failed")) <= 2
    assert_nothing_was_forgotten(host)


def test_a_task_that_can_never_fit_ends(make_host):
    host = make_host()
    host.script([say("unreachable")], window=100)
    assert host.run().features["add"]["stop"] == "model_error" and len(host.model.requests) == 2


def test_a_loop_is_questioned_and_then_stopped(make_host):
    host = make_host()
    assert host.run([bash("false")] * 20).features["add"]["stop"] == "no_progress"
    assert len(host.model.requests) == 6 and "Try something different" in host.model.told(2)
