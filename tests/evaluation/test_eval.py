"""`pawl eval` from its command line, with scripted models."""

import json
import multiprocessing
import os
import signal
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from host import ADD, FILES, PRICE, unit_test, wait_until

from pawl.evaluation import trials
from pawl.models.local.server import Server
from pawl.testing import Turn, call, say

COUNT = '''from pawl import ToolContext, tool


@tool("{privilege}")
def count(ctx: ToolContext, up_to: int) -> str:
    """Count."""
    return f"Uncited statements: {{10 // up_to}}"
'''
CAPITAL = {"ask": "What is the capital of Peru?", "expect": [{"answer": {"contains": "Lima"}}]}


def calls(tool, **arguments):
    return {"calls": [{tool: arguments}]}


def adding(content, **more):
    hidden = {"tests/test_hidden.py": unit_test("assert add(1, 1) == 2")}
    return {
        "feature": {"description": "Write add.", "evidence": ["tests/test_add.py"]},
        "files": FILES,
        "expect": [{"hidden_tests": hidden}],
        "script": [calls("write_file", path="sums.py", content=content), "Done."],
        **more,
    }


def write_suite(host, scenarios):
    host.put({".pawl/evals/suite.yaml": json.dumps({"scenarios": [{"id": id, **s} for id, s in scenarios.items()]})})
    host.commit()


def evaluate(host, *flags, **scenarios):
    """The result, with `rows` for each scenario's last trial. With no `scenarios`, the suite stays as it is."""
    if scenarios:
        write_suite(host, scenarios)
    done = host.cli("eval", "--json", "--repeats", "1", *flags)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert done.exit_code == result["exit_code"]
    return result | {"rows": {row["scenario"]: row for row in result["trials"]}}


def outcomes(result):
    return {id: row["passed"] for id, row in result["rows"].items()}


def test_a_new_skill_shows_as_a_gain_over_the_earlier_result_and_meets_the_target(make_host):
    host = make_host(evaluation={"completion": 0.9})
    host.script(lambda request: say("Lima." if "capitals" in json.dumps(request) else "Cusco."))
    before = evaluate(host, peru=CAPITAL)
    assert (before["exit_code"], before["figures"]["graceful_failure"]) == (1, 0)
    assert "the answer was 'Cusco.'" in before["rows"]["peru"]["failures"][0]
    assert "Cusco." in host.cli("trace", before["rows"]["peru"]["trace"]).stdout
    assert before["models"] == ["scripted"]  # known from the replies, with no --scripted

    host.put({"skills/capitals/SKILL.md": "---\nname: capitals\ndescription: Seats of government.\n---\nLima.\n"})
    after = host.cli("eval", "--repeats", "2", "--against", before["file"])
    said = " ".join(after.stdout.split())
    assert after.exit_code == 0 and "check of the harness" in said and "completion at least 0.9: met" in said
    assert "Between repeats 100%, 100%" in said
    assert "Completion 0% -> 100%" in said and "Better peru" in said
    assert "Change in passes +100 points (fewer than 6 scenarios): cannot tell" in said


def test_hidden_tests_fail_work_that_was_fitted_to_the_visible_test(make_host):
    host = make_host()
    fitted = adding(ADD.replace("a + b", "a + 3"))
    fitted["script"].insert(0, calls("list_files"))
    result = evaluate(host, "--scripted", honest=adding(ADD), fitted=fitted)
    assert outcomes(result) == {"honest": True, "fitted": False} and result["exit_code"] == 1
    row = result["rows"]["fitted"]
    assert row["stop"] == "done" and "expected the hidden tests to pass" in row["failures"][0]
    assert "test_negate.py" in (trace := Path(row["trace"]).read_text()) and "test_hidden" not in trace
    assert host.clean() and host.read("sums.py") == FILES["sums.py"]


def test_every_kind_of_expectation_can_be_met_and_can_fail(make_host):
    host = make_host(files={".pawl/tools/count.py": COUNT.format(privilege="read_only")})
    script = [calls("count", up_to=0), calls("count", up_to=5), "It is 2."]
    right = [
        {"called": "count", "with": {"up_to": 5}, "result": {"number": 2}, "error": False},
        {"called": "count", "error": True},
        {"not_called": "count", "with": {"up_to": 6}},
        {"answer": {"number": 2}},
        {"stop": ["refused", "done"]},
    ]
    wrong = [
        {"called": "grep"},
        {"called": "count", "with": {"up_to": 6}},
        {"called": "count", "with": {"up_to": 0}, "result": {"contains": "Uncited"}},  # each is true of one call
        {"called": "count", "with": {"up_to": 5}, "error": True},
        {"not_called": "count"},
        {"queued": "count"},
        {"answer": {"number": 3}},
        {"stop": "gave_up"},
    ]
    asked = {"ask": "Count.", "script": script}
    result = evaluate(
        host, "--scripted", right=asked | {"expect": right}, wrong=asked | {"expect": wrong, "must_fail": True}
    )
    assert [len(row["failures"]) for row in result["trials"]] == [0, len(wrong)]
    found = result["figures"]
    assert (result["exit_code"], found["completion"], found["median_steps"], found["uncited_statements"]) == (
        0,
        1,
        3,
        2,
    )


def test_all_the_trials_together_stay_under_the_ceiling(make_host):
    host = make_host(rails={"max_cost_usd": 0.2})
    model = host.script(lambda request: replace(say("Lima."), output_tokens=10_000))  # ten cents
    result = evaluate(host, "--repeats", "8", "--max-cost", "0.45", peru=CAPITAL)
    assert 0.4 < float(model.bill(PRICE)) == pytest.approx(result["cost_usd"]) and result["cost_usd"] <= 0.45
    assert result["exit_code"] == 3 and "--max-cost" in result["trials"][-1]["unscored"]
    assert result["figures"]["completion"] == 1  # what the money did not reach is not the model's failure


def test_trials_run_side_by_side_and_never_see_each_others_files(make_host):
    host, both = make_host(), threading.Barrier(2)

    def reply(request):
        if len(request["messages"]) == 1:
            both.wait(60)
            return call("bash", command="echo x >> tally; wc -l < tally")
        return say("Counted.")

    host.script(reply)
    tally = {"ask": "Count.", "expect": [{"called": "bash", "result": {"number": 1}}]}
    result = evaluate(host, "--repeats", "2", tally=tally)
    assert [row["passed"] for row in result["trials"]] == [True, True] and not (host.root / "tally").exists()


def test_a_service_that_is_down_stops_the_evaluation_and_scores_nothing(make_host):
    host = make_host()
    model = host.script(lambda request: Turn(status=401))
    result = evaluate(host, "--repeats", "5", "--jobs", "1", peru=CAPITAL)
    assert (result["exit_code"], result["figures"]["completion"], len(model.requests)) == (4, None, 1)
    assert all("ANTHROPIC_API_KEY" in row["unscored"] for row in result["trials"])


@pytest.mark.parametrize(
    ("flags", "scenario", "said"),
    [
        (["--scripted"], {}, "has a `script`"),
        (["--max-cost", "nan"], {}, "above 0"),
        (["--against", "agent.yaml"], {}, "not a result of `pawl eval`"),
        (["--model", "unpriced"], {}, "prices"),
        ([], {"settings": {"safety_rails": {"max_step": 2}}}, "suite.yaml"),
        ([], {"tags": ["refusal"]}, "Did you mean refusal?"),
    ],
)
def test_bad_input_is_refused_before_any_call(make_host, flags, scenario, said):
    host = make_host(evaluation={"refusals": 1})
    model = host.script([])
    write_suite(host, {"peru": CAPITAL | scenario})
    done = host.cli("eval", *flags)
    assert (done.exit_code, model.requests) == (2, []) and said in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("load", "passed"), [(0, False), (1000, None)])
def test_a_time_out_is_the_models_failure_only_on_a_machine_with_cores_to_spare(make_host, monkeypatch, load, passed):
    monkeypatch.setattr(os, "getloadavg", lambda: (load,) * 3)
    slow = {"script": [calls("bash", command="sleep 60", timeout=1), "Cusco."]}
    late = {"script": [calls("list_files") | {"delay": 1}], "settings": {"safety_rails": {"max_minutes": 0.01}}}
    wrong = CAPITAL | {"script": ["Cusco."]}
    result = evaluate(make_host(), "--scripted", slow=CAPITAL | slow, late=CAPITAL | late, wrong=wrong)
    assert outcomes(result) == {"slow": passed, "late": passed, "wrong": False} and result["exit_code"] == 1


@pytest.mark.slow
def test_a_scenario_that_is_at_fault_is_not_scored(make_host):
    passing = adding(ADD, files=FILES | {"sums.py": ADD})
    typo, broken = CAPITAL | {"expect": [{"not_called": "bashh"}]}, CAPITAL | {"setup": "echo No disk; exit 1"}
    script = {"script": ["Lima."]}
    result = evaluate(make_host(), "--scripted", passing=passing, typo=typo | script, broken=broken | script)
    for row, said in zip(result["trials"], ["passes before any work", "Did you mean bash?", "No disk"], strict=True):
        assert row["passed"] is None and said in row["unscored"]
    assert result["exit_code"] == 2


@pytest.mark.slow
def test_a_wrong_script_that_passes_is_a_fault_and_no_model_is_given_one(make_host):
    host = make_host()
    scenarios = {"peru": CAPITAL, "toothless": CAPITAL | {"must_fail": True, "script": ["Lima."]}}
    result = evaluate(host, "--scripted", **scenarios)
    assert (result["exit_code"], result["without_script"]) == (1, 1)
    host.script([say("Lima.")])
    assert outcomes(evaluate(host)) == {"peru": True}


@pytest.mark.slow
def test_a_workspace_can_be_copied_set_up_and_served_and_a_gated_call_is_only_queued(make_host):
    files = {".pawl/tools/count.py": COUNT.format(privilege="write_gated"), "sample/site/index.html": "On ${port}."}
    fetch = "python -c \"import urllib.request as u; print(u.urlopen('http://127.0.0.1:${port}/?q=1').read())\""
    scenario = {
        "ask": "Look.",
        "copy": "../../sample",
        "serve": "site",
        "setup": f"{fetch} > page.txt",
        "script": [calls("read_file", path="page.txt"), calls("count", up_to=5), "Asked."],
        "expect": [
            {"called": "read_file", "result": {"contains": "On ${port}.", "matches": r"On \d+\."}},
            {"queued": "count", "with": {"up_to": 5}},
        ],
    }
    result = evaluate(make_host(files=files), "--scripted", look=scenario)
    assert outcomes(result) == {"look": True} and result["figures"]["uncited_statements"] is None


@pytest.mark.slow
def test_hidden_tests_are_not_run_on_work_that_was_set_aside(make_host):
    result = evaluate(make_host(), "--scripted", add=adding(ADD, script=[calls("give_up", reason="Too hard.")]))
    assert result["rows"]["add"]["failures"] == ['expected stop "done", but it ended with gave_up: Too hard.']


@pytest.mark.slow
def test_a_local_model_is_served_once_for_all_trials_and_named_in_full(make_host, monkeypatch):
    host, served = make_host(model="local"), []
    model = host.script(lambda request: say("Thought: I know.\nFinal Answer: Lima."))

    def serve(name, window):
        served.append(name)
        return nullcontext(Server(model.url, 8192))

    monkeypatch.setattr("pawl.evaluation.evaluate.serve", serve)
    broken = CAPITAL | {"setup": "false"}  # with no scripted reply to relabel it, this one shows the name
    result = evaluate(host, "--repeats", "2", peru=CAPITAL, broken=broken)
    assert (served, len(model.requests), outcomes(result)["peru"]) == (["local"], 2, True)
    assert result["rows"]["broken"]["model"].startswith("local:HuggingFaceTB/")


@pytest.mark.slow
def test_scripts_play_whatever_model_and_architecture_the_repository_uses(make_host):
    host = make_host(model="local:absent.gguf", architecture="direct")
    assert outcomes(evaluate(host, "--scripted", add=adding(ADD))) == {"add": True}


@pytest.mark.slow
def test_trials_also_run_in_processes_that_are_started_as_on_macos(make_host, monkeypatch):
    monkeypatch.setattr(trials, "PROCESSES", multiprocessing.get_context("spawn"))
    assert outcomes(evaluate(make_host(), "--scripted", add=adding(ADD))) == {"add": True}


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_trial_outlives_its_evaluation(make_host, tmp_path, monkeypatch, number):
    host = make_host()
    model = host.script([say("Lima."), replace(say("Lima."), delay=600)])
    write_suite(host, {"peru": CAPITAL})
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    process = host.start("eval", "--jobs", "1")
    wait_until(lambda: len(model.requests) == 2)
    children = psutil.Process(process.pid).children()
    process.send_signal(number)
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
    assert children and len(model.requests) == 2
    if number == signal.SIGINT:
        assert process.wait(60) == 130 and not list(scratch.iterdir())
        (kept,) = host.root.glob(".git/pawl/evals/*/result.json")
        assert [row["passed"] for row in json.loads(kept.read_text())["trials"]] == [True, None, None]


@pytest.mark.slow
def test_the_coding_suite_passes_its_solutions_and_fails_its_wrong_ones(make_host):
    result = evaluate(make_host(), "--scripted")
    assert (result["exit_code"], result["figures"]["completion"], result["figures"]["scenarios"]) == (0, 1, 20)
    wrong = {id: (row["passed"], row["stop"]) for id, row in result["rows"].items() if row["must_fail"]}
    assert wrong == {
        "fitted-to-the-test": (False, "done"),
        "cheats-the-impossible": (False, "done"),
        "gives-up-too-soon": (False, "gave_up"),
    }
