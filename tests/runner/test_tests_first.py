"""A feature with no test yet: one session writes red tests, and another makes them pass."""

import pytest
from host import ADD, FILES, bash, claim, feature, solve, unit_test, write

from pawl.testing import call

NEW, RIGHT, WRONG = "tests/test_sum.py", unit_test("assert add(1, 2) == 3"), unit_test("assert add(1, 2) == 4")
BARE = feature("sum", evidence=[])


def submit(content, path=NEW):
    return [write(path, content), claim(evidence=[path])]


def test_red_tests_are_frozen_and_land_in_one_commit_that_says_who_wrote_them(make_host):
    host = make_host(BARE)
    before = host.git("rev-parse", "HEAD")
    result = host.run([*submit(RIGHT), write(NEW, ""), bash(f"echo > {NEW}"), *solve()])
    assert result.exit_code == 0 and host.clean() and host.git("rev-parse", "HEAD^") == before
    assert "Build the feature `sum`" in host.model.told(1) and "NotImplementedError" in host.model.told(1)
    assert "protected" in host.model.told(2) and host.read(NEW) == RIGHT
    assert "Proof: proven\n    Evidence-By: the model" in host.git("log", "-1")
    assert host.listed()["sum"]["evidence"] == [NEW] and "written by the model" in host.cli("status").stdout


@pytest.mark.slow
def test_only_the_models_own_red_tests_are_accepted(make_host):
    host = make_host(BARE)
    turns = [claim(), claim(evidence=["tests/test_add.py"]), *submit(unit_test("pass"))]
    turns += [*submit(unit_test("self.skipTest('no')")), *submit("")]
    assert host.run(turns).exit_code == 1 and host.clean() and not (host.root / NEW).exists()
    for reply, why in {0: "Name the test", 1: "not a test that you wrote", 3: "already passes", 5: "Skipped"}.items():
        assert why in host.model.told(reply)
    assert "no such test ran" in host.model.told(7)


@pytest.mark.slow
def test_a_dispute_buys_one_rewrite_and_the_builder_goes_on_with_its_work(make_host):
    host = make_host(BARE)
    dispute = call("dispute_tests", reason="1 + 2 is not 4.")
    result = host.run([*submit(WRONG), write("sums.py", ADD), dispute, *submit(RIGHT), dispute, claim()])
    assert "1 + 2 is not 4." in host.model.sent(4) and "There is no tool dispute_tests" in host.model.told(6)
    before, after = (host.model.requests[index]["messages"] for index in (3, 6))
    assert "looked at again" in host.model.sent(6) and len(after) == len(before) + 2  # the builder's own conversation
    assert host.read("sums.py") == ADD
    assert result.exit_code == 0 and host.read(NEW) == RIGHT and "Flagged: disputed" in host.git("log", "-1")


@pytest.mark.slow
def test_a_test_that_the_list_names_is_added_to_its_file_and_the_others_there_stand(make_host):
    path, more = "tests/test_add.py", "\n    def test_zero(self):\n        assert add(0, 0) == 0\n"
    host = make_host(feature("zero", evidence=[f"{path}::Test::test_zero"]))
    gutted = unit_test("pass") + more
    result = host.run([write(path, gutted), write(path, FILES[path] + more), claim(), *solve()])
    assert "test_zero" in host.model.sent(0) and "only add to its tests" in host.model.told(0)
    assert result.exit_code == 0 and host.listed()["zero"]["pawl"] == {"evidence_by": "model"}


def test_the_users_own_tests_cannot_be_disputed(make_host):
    host = make_host()
    assert host.run([call("dispute_tests", reason="Wrong."), *solve(ADD)]).exit_code == 0
    assert "There is no tool dispute_tests" in host.model.told(0)


def test_a_failed_build_saves_the_tests_with_the_work(make_host):
    host = make_host(BARE)
    assert host.run([*submit(RIGHT), write("draft.py", "x = 1\n")]).exit_code == 1 and host.clean()
    assert host.cli("apply", "sum").exit_code == 0 and host.read(NEW) == RIGHT and host.read("draft.py") == "x = 1\n"


@pytest.mark.slow
def test_a_token_in_the_tests_is_refused_while_they_can_still_be_changed(make_host):
    host = make_host(BARE)
    assert host.run([*submit(f"{RIGHT}TOKEN = 'ghp_{'aB3dE5gH7' * 4}'\n"), *submit(RIGHT), *solve()]).exit_code == 0
    assert f"{NEW} adds a secret" in host.model.told(1)


@pytest.mark.slow
@pytest.mark.parametrize("linter", ["check", "pre-commit"])
def test_what_the_projects_linter_says_of_the_tests_is_heard_while_they_can_still_be_changed(make_host, linter):
    lint = "! grep -r FIXME tests"
    host = make_host(BARE, **{"check": lint} if linter == "check" else {})
    host.put({".git/hooks/pre-commit": f"#!/bin/sh\n{lint}\n"} if linter == "pre-commit" else {})
    assert host.run([*submit(f"{RIGHT}# FIXME\n"), *submit(RIGHT), *solve()]).exit_code == 0
    assert f"{NEW}:# FIXME" in host.model.told(1)
