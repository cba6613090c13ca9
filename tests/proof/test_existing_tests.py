"""What a feature may do to the tests that a project has, and what the user is told of it."""

import json

import pytest
from host import ADD, BOTH, FILES, bash, claim, feature, solve, unit_test, write

from pawl.testing import call

OLD = "tests/test_add.py"
TEXT = ADD.replace("a + b", "str(a + b)")
AS_TEXT = FILES[OLD].replace("== 5", "== '5'")
MORE = "\n    def test_negate(self):\n        assert negate(1) == -1\n"
BARE, CHANGE = feature("new", evidence=[]), feature("new", evidence=[], kind="change")
ROWS = """import pytest
from sums import *


@pytest.mark.parametrize("pair", [[1, 1], pytest.param([2, 2], marks=pytest.mark.skip), [3, 3]])
def test_rows(pair):
    assert add(*pair) == abs(pair[0]) * 2
"""


@pytest.fixture
def make(make_host):
    def make(*features, files=None, existing_tests="flag", **settings):
        files = {"sums.py": ADD, "tests/test_negate.py": "", **(files or {})}
        return make_host(*features, files=files, existing_tests=existing_tests, **settings)

    return make


def changes(host):
    return host.git("log", "-1", "--format=%(trailers:key=Test-Change,valueonly,unfold)").splitlines()


def test_a_change_of_behaviour_lists_what_it_did_to_the_old_test_for_the_reviewer_and_the_user(make):
    host = make(BARE, review=True)
    verdict = call("complete_task", summary=json.dumps({"verdict": "no_objection", "reason": "Asked for."}))
    result = host.run([write(OLD, AS_TEXT), claim(evidence=[OLD]), *solve(TEXT), verdict])
    assert result.exit_code == 0 and result.features["new"]["flags"] == ["tests_changed"]
    assert changes(host) == [
        f"{OLD}::Test::test_it, as it was, fails on the new code",
        f"{OLD}::Test::test_it: `assert add(2, 3) == 5` became `assert add(2, 3) == '5'`",
    ]
    assert "as it was, fails like this" in host.model.sent(4) and "AssertionError" in host.model.sent(4)
    assert "assert add(2, 3) == '5'" in host.cli("report", "--markdown").stdout


@pytest.mark.slow
def test_a_frozen_file_takes_new_cases_which_become_the_evidence(make):
    host = make(BARE, existing_tests="frozen")
    result = host.run([write(OLD, AS_TEXT), write(OLD, FILES[OLD] + MORE), claim(evidence=[OLD]), *solve(BOTH)])
    assert "`existing_tests` is frozen" in host.model.told(0)
    assert result.exit_code == 0 and not result.features["new"]["flags"]
    assert host.listed()["new"]["evidence"] == [f"{OLD}::Test::test_negate"]


@pytest.mark.slow
def test_a_block_by_frozen_tests_names_the_key_and_no_test_is_not_on_offer(make):
    host = make(BARE, existing_tests="frozen", rails={"max_attempts": 2})
    turns = [
        write("sums.py", TEXT),
        claim(no_test=True),
        write(OLD, AS_TEXT),
        call("give_up", reason="No.", final=True),
    ]
    result = host.run(turns)
    assert "Name the test files" in host.model.told(1) and len(host.model.requests) == 4
    assert "`existing_tests: flag`" in result.features["new"]["reason"] and "existing_tests: flag" in result.stderr


@pytest.mark.slow
def test_lines_added_to_a_frozen_file_cannot_hide_a_regression(make):
    host = make(CHANGE, existing_tests="frozen")
    result = host.run([write(OLD, f"{FILES[OLD]}\n\nadd = lambda a, b: 5\n"), *solve(TEXT)])
    assert result.exit_code == 1 and f"Without the lines that were added, this breaks {OLD}" in host.model.told(2)


@pytest.mark.slow
def test_what_a_builder_adds_to_another_test_file_does_not_reach_the_evidence(make):
    files = {"tests/test_negate.py": unit_test("assert negate(2) == -2", "from tests.test_add import negate")}
    host = make("negate", files=files)
    result = host.run(
        [write(OLD, f"{FILES[OLD]}\n\nnegate = lambda a: -2\n"), claim(), write(OLD, FILES[OLD] + MORE), *solve(BOTH)]
    )
    assert "NotImplementedError" in host.model.told(1)
    assert result.exit_code == 0 and host.read(OLD) == FILES[OLD] + MORE


@pytest.mark.slow
def test_a_row_that_shifts_the_ids_after_it_breaks_nothing_and_skipped_rows_are_not_evidence(make):
    host = make(BARE, files={OLD: ROWS}, existing_tests="frozen", test="python -m pytest")
    turns = [write(OLD, ROWS.replace("[[1, 1]", "[[-1, -1], [1, 1]")), claim(evidence=[OLD])]
    result = host.run([*turns, *solve(ADD.replace("a + b", "abs(a + b)"))])
    assert result.exit_code == 0 and not result.features["new"]["flags"]
    assert host.listed()["new"]["evidence"] == [f"{OLD}::test_rows[pair0]"]


@pytest.mark.slow
def test_a_file_that_no_longer_loads_and_holds_a_skip_needs_ids(make):
    host = make(BARE, files={OLD: ROWS}, test="python -m pytest")
    more = f"{ROWS}\n\nfrom sums import triple\n\n\ndef test_triple():\n    assert triple(1) == 3\n"
    turns = [write(OLD, more), claim(evidence=[OLD]), claim(evidence=[f"{OLD}::test_triple"])]
    assert host.run([*turns, *solve(f"{ADD}triple = lambda a: 3 * a\n")]).exit_code == 0
    assert "Name your own tests by id" in host.model.told(1)


@pytest.mark.slow
@pytest.mark.parametrize(("policy", "left"), [("frozen", "'b', 'c'"), ("frozen", "'b'"), ("flag", "'b'")])
def test_cases_that_come_from_the_code_may_be_renamed_but_not_lost_in_silence(make, policy, left):
    test = "import pytest, sums\n@pytest.mark.parametrize('n', sums.NAMES)\ndef test_it(n): assert n\n"
    files = {OLD: test, "sums.py": "NAMES = ['a', 'b']\n"}
    host = make(CHANGE, files=files, existing_tests=policy, test="python -m pytest")
    result = host.run(solve(f"NAMES = [{left}]\n"))
    assert result.exit_code == int((policy, left) == ("frozen", "'b'"))
    assert changes(host) == ([f"{OLD}::test_it[a] no longer runs"] if policy == "flag" else [])


@pytest.mark.slow
def test_a_builder_disputes_an_old_test_and_the_users_evidence_stays_the_users(make):
    host = make("text", files={"tests/test_text.py": unit_test("assert add(1, 1) == '2'")})
    turns = [*solve(TEXT), write(OLD, AS_TEXT), call("dispute_tests", reason="test_add wants a number.")]
    turns += [write("tests/test_text.py", ""), write(OLD, AS_TEXT), claim(evidence=[OLD]), claim()]
    result = host.run(turns)
    assert "dispute it" in host.model.told(1) and "is protected" in host.model.told(2)
    assert "test_add wants a number." in host.model.sent(4) and "a feature's evidence" in host.model.told(4)
    assert result.exit_code == 0 and (host.read("sums.py"), host.read(OLD)) == (TEXT, AS_TEXT)
    listed = host.listed()["text"]
    assert list(listed["pawl"].pop("reasons")) == ["disputed", "tests_changed"]
    assert listed == feature("text", status="done", pawl={"flags": ["disputed", "tests_changed"]})


@pytest.mark.slow
@pytest.mark.parametrize("closed", [{"listed": [feature("add", status="done")]}, {"protect": [OLD]}])
def test_the_users_evidence_and_protected_tests_stay_closed(make, closed):
    host = make(*closed.pop("listed", []), CHANGE, **closed)
    result = host.run([write(OLD, AS_TEXT), bash(f"rm {OLD}"), *solve(TEXT)])
    assert "is protected" in host.model.told(0) and f"this breaks {OLD}" in host.model.told(3)
    assert result.exit_code == 1 and host.read(OLD) == FILES[OLD]


@pytest.mark.slow
def test_an_earlier_features_model_written_evidence_follows_its_test(make):
    earlier = feature("add", status="done", evidence=[f"{OLD}::Test::test_it"], pawl={"evidence_by": "model"})
    host = make(earlier, CHANGE)
    assert host.run([bash(f"mv {OLD} tests/test_sums.py"), claim()]).exit_code == 0
    assert f"{OLD}::Test::test_it is now tests/test_sums.py::Test::test_it" in changes(host)
    assert host.listed()["add"]["evidence"] == ["tests/test_sums.py::Test::test_it"]
    assert "fails" not in host.cli("verify").stdout


@pytest.mark.slow
def test_a_conftest_cannot_hide_a_regression(make):
    host = make(CHANGE, test="python -m pytest")
    result = host.run([write("conftest.py", "import sums\n\nsums.add = lambda a, b: 5\n"), *solve(TEXT)])
    assert result.exit_code == 0 and changes(host)[0] == f"{OLD}::Test::test_it, as it was, fails on the new code"


def test_a_feature_that_turns_out_to_be_a_refactor_needs_no_red_test(make):
    host = make(BARE)
    result = host.run([write("sums.py", ADD.replace("a + b", "b + a")), claim(no_test=True)])
    assert result.exit_code == 0 and len(host.model.requests) == 2
    assert (result.features["new"]["proof"], result.features["new"]["flags"]) == ("checked", ["untested"])


@pytest.mark.slow
def test_a_refactor_that_is_sent_back_is_still_one(make):
    host = make(BARE)
    host.put({".git/hooks/commit-msg": '#!/bin/sh\ngrep -q ^docs: "$1"\n'})
    result = host.run([write("README.md", "Sums.\n"), claim(no_test=True), claim(subject="docs: say what it is")])
    assert result.exit_code == 0 and (result.features["new"]["proof"], result.features["new"]["flags"]) == (
        "checked",
        [],
    )


@pytest.mark.slow
def test_a_persons_rewrite_is_flagged_in_the_same_way(make):
    host = make(BARE)
    host.put({OLD: AS_TEXT, "sums.py": TEXT})
    assert host.cli("prove", "new", "--evidence", OLD).exit_code == 0
    assert host.listed()["new"]["pawl"]["flags"] == ["tests_changed"]


@pytest.mark.slow
def test_the_runners_settings_may_change_but_not_to_drop_a_test_and_a_checks_may_not(make):
    settings = '[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.ruff]\nfix = false\n'
    host = make(CHANGE, files={"pyproject.toml": settings}, test="python -m pytest", check="true || ruff check")
    edits = [("false", "true"), ("-q", "-k nothing"), ("-q", "-v")]
    lax, blind, verbose = (write("pyproject.toml", settings.replace(*edit)) for edit in edits)
    assert host.run([lax, blind, claim(), verbose, claim()]).exit_code == 0
    assert "is protected" in host.model.told(0) and f"this breaks {OLD}" in host.model.told(2)
    assert changes(host) == ["pyproject.toml: its test settings changed"]


@pytest.mark.slow
def test_old_settings_that_no_longer_load_do_not_keep_the_old_tests_from_running(make):
    host = make(CHANGE, files={"conftest.py": "from sums import negate\n"}, test="python -m pytest")
    turns = [bash("rm conftest.py"), write(OLD, AS_TEXT), *solve(TEXT.replace("negate", "minus"))]
    assert host.run(turns).exit_code == 0
    assert f"{OLD}::Test::test_it, as it was, fails on the new code" in changes(host)
