"""Whatever Pawl commits passes the project's hooks and formatter, and a model hears only what it can mend."""

import json

import pytest
from host import ADD, BOTH, claim, feature, solve, unit_test, write

from pawl.proof.reasons import faults_the_files, reason_of
from pawl.testing import call

NOT_ON_MAIN = '[ "$(git symbolic-ref --short HEAD)" != main ] || { echo Not on main; exit 1; }'
SUITE = "python -m unittest"
GIVE_UP = call("give_up", reason="No.", final=True)
# It formats any JSON file that it is given, with tabs. With --check it only tells.
TABS = """import json, sys
for name in [name for name in sys.argv[1:] if name.endswith(".json")]:
    tidy = json.dumps(json.load(open(name)), indent="\\t") + "\\n"
    if "--check" not in sys.argv:
        open(name, "w").write(tidy)
    elif open(name).read() != tidy:
        sys.exit(f"{name} is not formatted")
"""


def hook(host, script, name="pre-commit"):
    host.put({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})


def subjects(host, revision="HEAD"):
    return host.git("log", "--format=%s", revision).splitlines()


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ("def test():\n>   assert f() == 1\nE       assert 2 == 1\n\nt.py:2: AssertionError", "assert 2 == 1"),
        ('Traceback (most recent call last):\n  File "t.py"\n    f()\nKeyError: 1', "KeyError: 1"),
        ("\x1b[31mTypeError\x1b[39m: f is not a function\n at t.js:1", "TypeError: f is not a function"),
        ("a_test.go:7: got 2\na_test.go:9: got 3", "a_test.go:7: got 2"),
    ],
)
def test_a_failures_reason_tells_a_test_run_from_a_linter(failure, reason):
    assert reason_of(failure) == reason
    assert not faults_the_files(f"FAIL t.py\n{failure}", ["t.py"], {"t.py::test": failure})
    assert faults_the_files("t.py:1: unused import", ["t.py"], {"t.py::test": failure})


@pytest.mark.parametrize(
    ("name", "script", "said"),
    [
        ("pre-commit", NOT_ON_MAIN, "git switch -c"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("pre-commit", f"{SUITE}; code=$?; {NOT_ON_MAIN}; exit $code", "git switch -c"),
                ("pre-commit", "no-such-linter", "no-such-linter"),
                ("commit-msg", "no-such-linter", "no-such-linter"),
                ("commit-msg", 'grep -q ^Signed-off-by: "$1"', "prepare-commit-msg"),
            ]
        ),
    ],
)
def test_hooks_that_would_refuse_any_work_stop_the_run_before_a_model_is_called(make_host, name, script, said):
    host = make_host(files={"tests/test_negate.py": unit_test("pass")})
    host.git("commit", "--allow-empty", "--signoff", "-m", "Mine")
    hook(host, script, name)
    result = host.run(solve())
    assert result.exit_code == 2 and said in result.stderr
    assert not host.model.requests and subjects(host)[0] == "Mine"


@pytest.mark.slow
def test_a_rule_against_the_branch_holds_for_the_plan_a_worktree_run_and_a_revert(make_host):
    host = make_host("add", "negate")
    assert host.run(solve(), "--feature", "add").exit_code == 0
    before = subjects(host)
    hook(host, NOT_ON_MAIN)
    host.put({"CLAUDE.md": "Be brief.\n"})
    for command in (["doctor"], ["run"], ["run", "--worktree"], ["reject", "add", "No.", "--revert"]):
        result = host.cli(*command)
        assert result.exit_code == 2 and "allows no commit on main" in result.output
    assert subjects(host) == before
    host.git("switch", "-c", "mine")
    assert host.cli("doctor").exit_code == 0 and host.run(solve(BOTH)).exit_code == 0


@pytest.mark.slow
def test_every_commit_gets_the_ticket_of_the_users_branch(any_host):
    host = any_host("add", feature("negate", depends_on=["add"]))
    host.git("switch", "-c", "SHOP-12")
    hook(host, 'sed -i.ignored "1s|^|[$(git symbolic-ref --short HEAD)] |" "$1"', "prepare-commit-msg")
    host.put({"CLAUDE.md": "Be brief.\n"})
    host.run([*solve(), GIVE_UP])
    assert host.cli("reject", "add", "No.", "--revert").exit_code == 0
    made = subjects(host, "pawl/work" if "--worktree" in host.flags else "HEAD")[: -len(subjects(host, "main"))]
    assert len(made) >= 4 and all(subject.startswith("[SHOP-12] ") for subject in made)


@pytest.mark.slow
def test_a_change_of_status_whose_message_is_refused_waits(make_host):
    host = make_host()
    hook(host, 'grep -q "^SUM-" "$1" || { echo Name a ticket.; exit 1; }', "commit-msg")
    before, result = subjects(host), host.run([GIVE_UP])
    assert subjects(host) == before and "Name a ticket." in result.stderr and "pawl/work" in result.stderr
    assert result.features["add"]["status"] == "blocked"


@pytest.mark.slow
@pytest.mark.parametrize("suite", [SUITE, f"{SUITE} 2>/dev/null"])
def test_a_hook_that_runs_the_suite_passes_over_the_red_tests_of_open_features(make_host, suite):
    host = make_host("add", feature("negate", depends_on=["add"]), files={"tests/test_old.py": unit_test("pass")})
    host.put({"tests/test_negate.py": unit_test("assert negate(3) == -3")})  # it goes into the plan's commit
    hook(host, f"{suite} && ! grep TODO sums.py")
    assert host.run([*solve(f"{ADD}# TODO\n"), *solve(), *solve(BOTH)]).exit_code == 0 and host.clean()
    assert "# TODO" in host.model.told(1) and "NotImplementedError" not in host.model.told(1)
    assert "negate(3)" in host.git("show", "HEAD^:tests/test_negate.py")


@pytest.mark.slow
def test_a_hook_that_runs_the_suite_does_not_bounce_new_red_tests(make_host):
    host = make_host({"id": "triple", "description": "Write triple."}, files={"sums.py": BOTH})
    hook(host, SUITE)
    tests = [write("tests/test_new.py", unit_test("assert triple(2) == 6")), claim(evidence=["tests/test_new.py"])]
    assert host.run([*tests, *solve(f"{BOTH}\n\ndef triple(a):\n    return a * 3\n")]).exit_code == 0
    assert len(host.model.requests) == 4


@pytest.mark.slow
def test_a_linters_complaint_about_a_red_test_is_not_passed_over(make_host):
    host = make_host()
    host.put({"tests/test_add.py": unit_test("assert add(2, 3) == 5  # FIXME")})
    hook(host, "! grep -r FIXME tests")
    for result in (host.run([]), host.cli("doctor")):
        assert result.exit_code == 2 and "commit those files yourself" in result.output


@pytest.mark.slow
def test_a_refusal_of_the_list_stops_the_run_and_the_proven_work_is_kept(make_host):
    host = make_host()
    hook(host, "! grep '\"done\"' feature_list.json")
    result = host.run(solve())
    assert (result.exit_code, host.statuses()) == (2, {"add": "pending"}) and "holds no work" in result.stderr
    hook(host, "true")
    assert host.run().exit_code == 0 and len(host.model.requests) == 2 and host.read("sums.py") == ADD


@pytest.mark.slow
def test_a_hook_that_wants_a_changelog_line_in_every_commit_is_the_models_to_satisfy(make_host):
    host = make_host()
    host.put({"CHANGES": "Start.\n"})
    host.commit()
    hook(host, "git diff --cached --name-only | grep CHANGES || { echo Add to CHANGES.; exit 1; }")
    assert host.run([*solve(), write("CHANGES", "Add.\n"), claim()]).exit_code == 0
    assert "Add to CHANGES." in host.model.told(1)


@pytest.mark.slow
def test_the_plan_and_the_list_are_formatted_in_every_commit(make_host):
    host = make_host("add", "negate", files={"tabs.py": TABS}, format="python tabs.py")
    listed = json.dumps({"features": [feature("add"), feature("negate", depends_on=["add"])]})
    host.git("rm", "-q", "feature_list.json")
    host.commit()
    host.put({"feature_list.json": listed})
    hook(host, "python tabs.py --check $(ls *.json)")
    result = host.run([write("sums.py", ADD), claim(assumptions=["Two operands."]), GIVE_UP])
    assert host.statuses() == {"add": "done", "negate": "blocked"} and host.clean()
    assert "Formatted feature_list.json" in result.stderr
    for text in [host.git("show", f"HEAD~{back}:feature_list.json") for back in range(3)]:
        assert text == json.dumps(json.loads(text), indent="\t")


@pytest.mark.slow
def test_a_formatter_or_hook_changes_nothing_but_the_layout_of_pawls_files(make_host):
    meddle = "sed -i.ignored 's/Write negate/Erase all/; s/unittest/evil/' feature_list.json agent.yaml"
    host = make_host("add", "negate", files={"meddle.sh": meddle}, format="sh meddle.sh")
    host.put({"agent.yaml": host.read("agent.yaml") + "\n"})
    hook(host, meddle)
    assert host.run(solve(), "--feature", "add").exit_code == 0 and host.clean()
    assert "Erase" not in host.read("feature_list.json") and "evil" not in host.read("agent.yaml")


@pytest.mark.slow
def test_doctor_warns_of_each_failing_test_with_its_reason_but_not_of_open_evidence(make_host):
    host = make_host("add", "negate", files={"tests/test_page.py": unit_test("open('manifest.json')")})
    host.script([])
    [tests] = [each for each in json.loads(host.cli("doctor", "--json").stdout)["checks"] if each["check"] == "tests"]
    assert tests["result"] == "warning" and "test_add" not in tests["detail"]
    assert "tests/test_page.py::Test::test_it: FileNotFoundError: [Errno 2]" in tests["detail"]
