"""`pawl eval --stages`, and the share of commits that fail the hidden tests."""

import json

import pytest
from host import ADD, FILES, unit_test

from pawl.evaluation.figures import wrong_commits

ABSOLUTE = ADD.replace("a + b", "abs(a) + b")


def writing(path, content, **claim):
    return [
        {"calls": [{"write_file": {"path": path, "content": content}}]},
        {"calls": [{"complete_task": {"summary": "Done.", **claim}}]},
    ]


def test_only_commits_that_hidden_tests_judged_are_counted():
    rows = [{"wrong_commit": wrong, "flags": flags} for wrong, flags in [(True, []), (True, ["review"]), (None, [])]]
    assert wrong_commits(rows[2:]) is None
    rows += [{"wrong_commit": False, "flags": []}] * 2
    assert wrong_commits(rows) == {"share": 0.5, "wrong": 2, "commits": 4, "unflagged": 1}


@pytest.mark.slow
def test_the_stages_are_switched_from_the_command_line(make_host):
    scenario = {
        "id": "add",
        "feature": {"description": "Write add.", "evidence": ["tests/test_add.py"]},
        "files": FILES,
        "expect": [
            {"hidden_tests": {"tests/test_hidden.py": unit_test("assert add(-1, 1) == 0")}},
            {"not_called": "give_up"},
        ],
        "script": writing("sums.py", ABSOLUTE),
    }
    host = make_host(files={".pawl/evals/suite.yaml": json.dumps({"scenarios": [scenario]})}, held_out=True)
    for stages, steps in [("none", 2), ("held_out", 3)]:
        result = json.loads(host.cli("eval", "--scripted", "--repeats", "1", "--stages", stages, "--json").stdout)
        (trial,) = result["trials"]
        assert (trial["steps"], len(trial["failures"]), result["figures"]["wrong_commits"]["share"]) == (steps, 1, 1)
    assert host.cli("eval", "--stages", "reviews").exit_code == 2
