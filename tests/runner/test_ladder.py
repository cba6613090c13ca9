"""The ladder: which model makes each attempt, and what the next attempt is handed."""

import json
import os
import shlex

import pytest
import yaml
from host import ADD, STUBS, claim, feature, solve, unit_test, write
from real_agents import tool, use_real_claude
from scripts import Scripts, modules

from pawl.core.errors import PawlError
from pawl.core.journal import Journal
from pawl.features.entry import Entry
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.report.words import dollars
from pawl.runner.ladder import check_rungs, ladder_warnings, rung_after, rungs
from pawl.session.runtime import Runtime
from pawl.testing import Turn, call, say

SONNET, OPUS = "claude-sonnet-5-6", "claude-opus-5-6"
LADDER = [{"effort": "low"}, {"model": "opus", "effort": "high"}]
EFFORTS = [{"effort": "low"}, {"effort": "high"}]
LOW, HIGH = (SONNET, "low"), (OPUS, "high")
GIVE_UP = call("give_up", reason="It is too hard.")
NEW, TEST = "tests/test_sum.py", unit_test("assert add(1, 2) == 3")
WRITE_TESTS = [write(NEW, TEST), claim(evidence=[NEW])]


def runtime_of(folder, overrides=None, **settings):
    (folder / "agent.yaml").write_text(json.dumps(settings))
    return Runtime.of(Kit(folder, overrides or {}), Journal())


def sent(host):
    return [(each["model"], each.get("output_config", {}).get("effort")) for each in host.model.requests]


@pytest.fixture
def make(make_host):
    return lambda *features, **given: make_host(*features, **{"rails": {"max_attempts": 2}, "ladder": LADDER, **given})


@pytest.mark.parametrize(
    ("settings", "own", "expected"),
    [
        ({}, {}, [(SONNET, None)]),
        ({"effort": "max", "model": "mine"}, {}, [("mine", "max")]),
        ({"ladder": LADDER}, {}, [LOW, HIGH]),
        ({"ladder": [{}, {"model": "opus"}], "effort": "max"}, {}, [(SONNET, "max"), (OPUS, "max")]),
        ({"ladder": LADDER}, {"model": OPUS}, [(OPUS, "low"), HIGH]),
        ({"ladder": LADDER}, {"effort": "max"}, [(SONNET, "max"), (OPUS, "max")]),
        ({"ladder": EFFORTS, "model": OPUS}, {}, [(OPUS, "low"), HIGH]),
        ({"ladder": EFFORTS, "model": "local"}, {}, [("local", None)] * 2),
        ({"ladder": EFFORTS, "model": "claude-haiku-4-5"}, {}, [("claude-haiku-4-5", None)] * 2),
        ({"ladder": LADDER, "model": "local"}, {}, [("local", None), HIGH]),
        ({"ladder": [{"model": "mine", "effort": "low"}]}, {}, [("mine", "low")]),
    ],
)
def test_each_rung_has_a_model_and_an_effort(tmp_path, settings, own, expected):
    found = rungs(runtime_of(tmp_path, **settings), Feature("add", **own))
    assert [(rung.model, rung.effort) for rung in found] == expected


def test_the_top_rung_makes_any_further_attempts(tmp_path):
    runtime = runtime_of(tmp_path, ladder=LADDER)
    assert [rung_after(runtime, Feature("add"), failures).number for failures in range(4)] == [1, 2, 2, 2]


def test_the_model_flag_overrides_the_ladder_and_a_features_model(tmp_path):
    runtime = runtime_of(tmp_path, {"model": "local"}, ladder=LADDER)
    assert rungs(runtime, Feature("add", model="opus", effort="high")) == [(0, "local", None)]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ladder": [{}, {}, {}]}, "`max_attempts` is 2"),
        ({"ladder": EFFORTS, "effort": "max"}, "`effort` applies to no feature"),
        ({"ladder": EFFORTS, "model": "mine"}, "mine is not known to take an effort"),
    ],
)
def test_a_setting_with_no_effect_is_named(tmp_path, settings, words):
    (warning,) = ladder_warnings(runtime_of(tmp_path, **settings))
    assert words in warning


def test_a_features_unpriced_model_is_refused_by_name(tmp_path):
    with pytest.raises(PawlError, match="The feature add names opsu"):
        check_rungs(runtime_of(tmp_path), [Feature("add", model="opsu")], keys=False)


def test_another_lists_model_and_effort_stay_text(tmp_path):
    theirs = Entry({"description": "Add it.", "model": "User", "effort": "2 days"}, tmp_path).feature("a")
    assert (theirs.model, theirs.effort) == (None, None)
    assert "model: User\neffort: 2 days" in theirs.description
    ours = Entry({"description": "Add it.", "model": "Opus", "effort": "High"}, tmp_path).feature("a")
    assert (ours.model, ours.effort, ours.description) == ("Opus", "high", "Add it.")


def test_an_unpriced_rung_is_refused_before_any_spend(make):
    host = make(ladder=[{}, {"model": "mine"}])
    result = host.run(solve())
    assert (result.exit_code, host.model.requests) == (2, [])
    assert "Rung 2 of the ladder names mine" in result.stderr


def test_the_next_rung_gets_the_tests_the_changes_and_the_failure_and_the_report_has_each_cost(make):
    host = make(feature("sum", evidence=[]))
    wrong = [write("sums.py", ADD.replace("a + b", "a - b")), claim(), call("read_file", path="absent.py"), GIVE_UP]
    assert host.run([*WRITE_TESTS, *wrong, call("read_file", path="sums.py"), *solve()]).exit_code == 0
    assert sent(host) == [LOW] * 6 + [HIGH] * 3
    first = host.model.sent(6)
    assert "It is too hard." in first and "+    return a - b" in first and "AssertionError" in first
    assert "absent.py" not in first and f"+++ b/{NEW}" not in first
    assert "a - b" not in host.model.told(6)
    assert (host.read(NEW), host.listed()["sum"]["evidence"]) == (TEST, [NEW])
    costs = [float(each["cost"]) for each in host.events("model_replied")]
    rows = [
        line.split("|")
        for line in host.cli("report", "--markdown").stdout.splitlines()
        if "| low |" in line or "| high |" in line
    ]
    assert [(row[3].strip(), row[4].strip()) for row in rows] == [("1", "0"), ("1", "1")]
    assert [row[5].strip(" \\") for row in rows] == [dollars(sum(costs[:6])), dollars(sum(costs[6:]))]
    assert "Cost by rung" in host.cli("report", "-o", "-").stdout


@pytest.mark.slow
def test_tests_are_seen_red_again_where_the_base_has_moved(make):
    host = make(feature("sum", evidence=[]))

    def commit():
        host.put({"README.md": "Sums.\n"})
        host.commit()

    host.meanwhile(commit, [*WRITE_TESTS, GIVE_UP, *solve()], before=2)
    assert host.run().exit_code == 0 and host.read(NEW) == TEST
    assert "It fails now" in host.model.sent(3) and "NotImplementedError" in host.model.sent(3)


@pytest.mark.slow
def test_a_sub_agent_shares_the_effort_only_where_it_shares_the_model(make):
    agents = {
        f".claude/agents/{name}.md": f"---\ndescription: It helps.\nmodel: {name}\n---\nHelp.\n"
        for name in ("inherit", "opus")
    }
    host = make(files=agents, tools=["delegate", "write_file"])
    same, other = (call("delegate", jobs=[{"agent": name, "task": "Look."}]) for name in ("inherit", "opus"))
    assert host.run([same, claim(), other, claim(), *solve()]).exit_code == 0
    assert sent(host) == [LOW, LOW, LOW, (OPUS, None), LOW, LOW]


@pytest.mark.slow
def test_a_refused_feature_never_climbs(make):
    host = make()
    host.run([Turn(text="No.", stop_reason="refusal"), *solve()])
    assert (sent(host), host.statuses()) == ([LOW], {"add": "blocked"})


@pytest.mark.slow
def test_work_that_is_sent_back_goes_on_at_its_rung(make):
    host = make(rails={"max_attempts": 3}, ladder=[*LADDER, {"effort": "max"}])
    host.put({".git/hooks/commit-msg": '#!/bin/sh\ngrep -q ^feat: "$1"\n'})
    (host.root / ".git/hooks/commit-msg").chmod(0o755)
    assert host.run([GIVE_UP, *solve(), claim(subject="feat: add")]).exit_code == 0
    assert sent(host) == [LOW, HIGH, HIGH, HIGH] and len(host.model.requests[-1]["messages"]) == 5


@pytest.mark.slow
def test_a_killed_run_goes_on_at_its_rung(make):
    host = make()
    host.meanwhile(lambda: process.kill(), [GIVE_UP, write("sums.py", ADD), claim()], before=2)
    process = host.start()
    process.wait(60)
    assert host.run([claim()]).exit_code == 0 and sent(host) == [HIGH]


@pytest.mark.slow
def test_a_reopened_feature_starts_at_the_bottom(make):
    host = make()
    assert host.run([GIVE_UP, GIVE_UP]).exit_code == 1
    host.cli("retry", "add")
    assert host.run(solve()).exit_code == 0 and sent(host) == [LOW, LOW]


@pytest.mark.slow
@pytest.mark.parametrize("on_a_cluster", [False, True])
def test_each_of_several_jobs_climbs_by_itself(make, tmp_path, on_a_cluster):
    tests, scripts = modules("one", "two")
    host, flags, steps = make("one", "two", files=tests), ["--jobs", "2"], len(scripts["one"])
    scripts["two"].insert(0, GIVE_UP)
    model = host.script(Scripts(**scripts))
    if on_a_cluster:
        from clusters import Cluster

        cluster = host.closing.enter_context(Cluster(tmp_path / "cluster"))
        cluster.add_worker(model.env)
        flags += ["--cluster", cluster.address]
    assert host.run(None, *flags).exit_code == 0
    assert sorted(sent(host)) == [HIGH] * steps + [LOW] * (steps + 1)


@pytest.mark.slow
def test_a_command_finds_its_rung_in_the_environment(make):
    solved = f"printf {shlex.quote(ADD)} > sums.py; echo $PAWL_MODEL > model.txt"
    host = make(engine="command", command=f'if [ "$PAWL_EFFORT" = high ]; then {solved}; fi')
    assert host.run().exit_code == 0 and host.read("model.txt") == f"{OPUS}\n"


@pytest.mark.slow
def test_claude_code_is_given_its_rung(make, tmp_path):
    use_real_claude(tmp_path)
    host = make(engine="claude-code")
    solved = tool("Bash", command=f"printf {shlex.quote(ADD)} > sums.py")
    assert host.run([say('PAWL_CALL give_up {"reason": "Too hard."}'), solved, say("Done.")]).exit_code == 0
    assert sent(host) == [LOW, HIGH, HIGH]


@pytest.mark.slow
def test_doctor_suggests_the_ladder_that_init_writes(make_host):
    host = make_host()
    suggested = "ladder: [{effort: low}, {effort: high}]"
    assert suggested in host.cli("doctor").stdout
    os.remove(host.root / "agent.yaml")
    host.cli("init")
    assert yaml.safe_load(host.read("agent.yaml"))["ladder"] == yaml.safe_load(suggested)["ladder"]
    assert host.read("sums.py") == STUBS
    assert f"{SONNET} low, then {SONNET} high" in host.cli("doctor").stdout
