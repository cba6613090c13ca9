"""`pawl plan`: a goal or a spec becomes features, for the user to review."""

import pytest
from host import BOTH, claim, feature, solve, unit_test, write
from terminal import Terminal

from pawl.testing import call, say

SUM = {"id": "sum", "description": "Add two numbers."}


def propose(*features):
    return call("propose_features", features=list(features))


def test_a_plan_is_left_for_review_and_its_sessions_see_the_goal(make_host):
    host = make_host(feature("old", status="done", evidence=[]))
    head = host.git("rev-parse", "HEAD")
    host.script([call("read_file", path="sums.py"), write("sums.py", ""), propose(SUM)])
    result = host.cli("plan", "Arithmetic, in whole pence.")
    assert result.exit_code == 0 and "sum: Add two numbers" in result.stdout and "old (done)" in host.model.sent(0)
    assert "def add" in host.model.told(0) and "There is no tool write_file" in host.model.told(1)
    assert host.statuses() == {"old": "done", "sum": "pending"} and host.git("rev-parse", "HEAD") == head
    tests = [write("tests/test_sum.py", unit_test("assert add(1, 2) == 3")), claim(evidence=["tests/test_sum.py"])]
    assert host.run([*tests, *solve()]).exit_code == 0 and host.clean()
    assert "in whole pence" in host.model.sent(0) and "in whole pence" in host.model.sent(2)


def test_the_planner_runs_commands_in_a_copy_and_its_evidence_is_judged_without_them(make_host):
    host = make_host(files={"tests/test_true.py": unit_test("pass")})
    host.put({"draft.txt": "not committed"})
    spoil = call("bash", command="cat draft.txt; echo broken >> tests/test_true.py; rm sums.py; touch made")
    host.script([spoil, propose(SUM | {"evidence": ["tests/test_true.py"]}), propose(SUM)])
    assert host.cli("plan", "Arithmetic.").exit_code == 0
    assert "not committed" in host.model.told(0) and "passes already" in host.model.told(1)
    changed = [line.split()[-1] for line in host.git("status", "--porcelain").splitlines()]
    assert changed == ["feature_list.json", ".pawl/", "draft.txt"] and "\n" not in host.git("worktree", "list")
    assert "nothing to undo" in host.cli("ask", "--undo").stderr


def test_a_spec_in_the_repository_is_named_and_not_copied(make_host):
    host = make_host(files={"docs/the spec.md": "\ufeff# Sums\r\nIn whole pence.\r\n"})
    host.script([propose(SUM)])
    assert host.cli("plan", "the spec.md", cwd="docs").exit_code == 0 and "In whole pence." in host.model.sent(0)
    assert host.listed()["sum"]["spec"] == "docs/the spec.md"
    assert host.git("status", "--porcelain") == "M feature_list.json"


def test_a_bad_plan_goes_back_and_adds_nothing(make_host):
    host = make_host()
    bad = [{**SUM, "id": "add"}, {**SUM, "depends_on": ["nothing"]}, {**SUM, "kind": "setup"}]
    host.script([*map(propose, bad), say("Here is my plan.")])
    assert host.cli("plan", "Arithmetic.").exit_code == 1 and host.clean()
    for reply, why in enumerate(["already used", "not in the list", "only for the first", "Nothing is planned"]):
        assert why in host.model.told(reply)


@pytest.mark.slow
def test_the_planners_evidence_is_written_by_the_tests_session_and_marked_as_the_models(make_host):
    old = {"sums.py": "def add(a, b):\n    return 0\n", "tests/test_old.py": unit_test("assert add(1, 1) == 0")}
    kept = unit_test("assert callable(add)")
    host = make_host(feature("old", status="done"), files=old | {"tests/test_sums.py": kept})
    evidence = ["tests/test_sums.py::Test::test_sum"]
    fields = {"evidence": evidence, "check": "grep -q + sums.py", "replaces": ["tests/test_old.py"]}
    host.script([propose(SUM | fields)])
    shown = host.cli("plan", "Arithmetic.").stdout
    assert "check: grep -q + sums.py" in shown and "replaces: tests/test_old.py" in shown
    assert fields.items() <= host.listed()["sum"].items()
    extended = f"{kept}\n    def test_sum(self):\n        assert add(1, 2) == 3\n"
    result = host.run([write("tests/test_sums.py", extended), claim(), *solve(BOTH)])
    assert result.exit_code == 0, result.stderr
    assert host.listed()["sum"]["pawl"]["evidence_by"] == "model" and host.statuses()["sum"] == "done"


def test_no_field_is_dropped_opens_a_protected_file_or_passes_a_feature_without_work(make_host):
    host = make_host(files={"tests/test_true.py": unit_test("pass")})
    bad = [
        ({"acceptance": "It adds."}, "acceptance: Extra inputs"),
        ({"may_change": ["agent.yaml"]}, "may_change: Extra inputs"),
        ({"evidence": ["conftest.py"]}, "is not a test"),
        ({"evidence": ["../tests/test_sum.py"]}, "is not a test"),
        ({"replaces": ["CLAUDE.md::all"]}, "is not a test"),
        ({"replaces": ["tests/test_gone.py"]}, "neither exists"),
        ({"check": "true"}, "Name a test under `evidence` too"),
        ({"evidence": ["tests/test_add.py"]}, "is the evidence of add"),
        ({"evidence": ["tests/test_true.py"]}, "passes already"),
    ]
    host.script([*(propose(SUM | fields) for fields, _ in bad), propose(SUM | {"evidence": ["tests/test_negate.py"]})])
    assert host.cli("plan", "Arithmetic.").exit_code == 0 and list(host.listed()) == ["add", "sum"]
    for reply, (_, why) in enumerate(bad):
        assert why in host.model.told(reply)


def test_a_missing_spec_or_an_empty_goal_costs_nothing(make_host):
    host = make_host()
    host.script([])
    assert "There is no file spec.md" in host.cli("plan", "spec.md").stderr
    assert host.cli("plan", " ").exit_code == 2 and not host.model.requests


def test_a_goal_can_be_piped_in_and_nobody_is_asked_without_a_terminal(make_host):
    host = make_host()
    host.script([call("ask_user", question="Which?"), propose(SUM)])
    assert host.cli("plan", "-", input="\ufeffSums\r\nin pence, £\r\n".encode()).exit_code == 0
    assert host.read(host.listed()["sum"]["spec"]) == "Sums\nin pence, £\n"
    assert "There is no tool ask_user" in host.model.told(0)
    for piped, why in [(b" \n", "empty"), (b"a\0b", "not a text file"), (b"x" * 200_001, "is over")]:
        result = host.cli("plan", "-", input=piped)
        assert result.exit_code == 2 and why in result.stderr


@pytest.mark.slow
def test_the_planner_asks_at_the_terminal_though_the_goal_is_piped(make_host):
    host = make_host()
    questions = [call("ask_user", question=f"Question {number}?", options=["Pence", "Pounds"]) for number in range(4)]
    host.script([*questions, propose(SUM)])
    with Terminal() as terminal:
        terminal.start(host.root, "echo Arithmetic. | pawl plan -; echo exit=$?")
        for number, typed in enumerate(["2", "", "In words"]):
            terminal.shows(f"The planner asks: Question {number}?\n  1. Pence\n  2. Pounds\nYour answer")
            terminal.type(typed, "Enter")
        assert "asks: Question 3?" not in terminal.shows("exit=0")
    spec = host.read(host.listed()["sum"]["spec"])
    assert spec.startswith("Arithmetic.") and "answered: Pounds" in spec and "answered: In words" in spec
    assert "Question 1?" not in spec and "leaves it to you" in host.model.told(1)
