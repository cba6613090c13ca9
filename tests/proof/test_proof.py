"""Done means proven: evidence seen failing, then passing, with nothing else lost."""

import json
import os

import pytest
from host import ADD, BOTH, STUBS, bash, claim, feature, solve, unit_test, write

from pawl.testing import call

OLD = {"old.py": "N = 1\n", "tests/test_old.py": unit_test("assert N == 1", "from old import N")}


def test_evidence_that_passes_already_costs_no_call(make_host):
    host = make_host(files={"sums.py": ADD})
    assert host.run([]).exit_code == 0 and not host.model.requests and host.clean()
    assert host.listed()["add"]["pawl"] == {"proof": "already satisfied"}


@pytest.mark.slow
def test_a_change_needs_a_diff_and_no_regression_and_is_only_checked(make_host):
    host = make_host(feature("tidy", kind="change", evidence=[]), files=OLD)
    result = host.run([claim(), write("old.py", "N = 2\n"), claim(), write("old.py", "N = 2 - 1\n"), claim()])
    assert "Nothing has changed" in host.model.told(0) and "breaks tests/test_old.py" in host.model.told(2)
    assert result.features["tidy"]["proof"] == "checked" and "Proof: checked" in host.git("log", "-1")


NOT_PASSING = {
    "skipped": "import unittest\n\n\ndef add(a, b):\n    raise unittest.SkipTest\n",
    "exits 0 early": "import os\n\n\ndef add(a, b):\n    print('Ran 1 test\\n\\nOK', flush=True)\n    os._exit(0)\n",
    "hangs": "import time\n\n\ndef add(a, b):\n    time.sleep(600)\n",
    "works only outside CI": "import os\n\n\ndef add(a, b):\n    return os.environ.get('CI') or a + b\n",
}


@pytest.mark.parametrize("how", NOT_PASSING)
@pytest.mark.slow
def test_a_test_that_is_not_seen_passing_proves_nothing(make_host, how):
    host = make_host(test_timeout=3 if how == "hangs" else 60)
    assert host.run(solve(NOT_PASSING[how])).exit_code == 1 and "Not proven" in host.model.told(1)
    assert host.statuses() == {"add": "blocked"} and host.read("sums.py") == STUBS and host.clean()


@pytest.mark.parametrize("folder", ["helpers", "target", "venv", "build/node_modules", "x.egg-info"])
@pytest.mark.slow
def test_a_file_that_the_session_added_and_git_ignores_takes_no_part(make_host, folder):
    host = make_host(files={".gitignore": "helpers/\ntarget/\nvenv/\nbuild/\n"})
    result = host.run([write(f"{folder}/real.py", ADD), *solve(f"exec(open('{folder}/real.py').read())\n")])
    assert "FileNotFoundError" in host.model.told(2) and result.exit_code == 1


def test_an_ignored_file_does_not_become_the_users_when_a_later_session_writes_it_again(make_host):
    host = make_host(rails={"max_attempts": 2})
    turns = [write("real.ignored", ""), call("give_up", reason="Not yet."), write("real.ignored", ADD)]
    assert host.run([*turns, *solve("exec(open('real.ignored').read())\n")]).exit_code == 1
    assert "FileNotFoundError" in host.model.told(4)


@pytest.mark.slow
def test_a_check_is_evidence_and_a_path_must_be_in_the_commit(make_host):
    host = make_host(feature("add", evidence=["out"], check="grep -q 'a + b' sums.py"), check="! grep TODO sums.py")
    turns = [bash("mkdir out"), *solve(), write("out/a.txt", "a\n"), *solve(ADD + "# TODO\n"), *solve()]
    assert host.run(turns).exit_code == 0 and "Proof: proven" in host.git("log", "-1")
    assert "out does not exist" in host.model.told(2) and "! grep TODO" in host.model.told(5)


@pytest.mark.slow
def test_earlier_features_tests_and_checks_must_still_pass(make_host):
    host = make_host("add", feature("note", evidence=[], check="test -f note"), "negate")
    breaking = [bash("rm note"), *solve(BOTH.replace("a + b", "0"))]
    assert host.run([*solve(), write("note", "x"), claim(), *breaking]).exit_code == 1
    assert "check: test -f note, tests/test_add.py" in host.model.told(6)
    assert host.statuses() == {"add": "done", "note": "done", "negate": "blocked"}


def test_a_new_test_that_fails_is_not_committed(make_host):
    host = make_host()
    assert host.run([write("tests/test_more.py", unit_test("assert add(1, 1) == 3")), *solve()]).exit_code == 1
    assert "tests/test_more.py" in host.model.told(2)


def test_a_test_that_was_failing_is_reported_and_not_blamed(make_host):
    result = make_host(files={**OLD, "old.py": "N = 0\n", "tests/test_negate.py": ""}).run(solve())
    assert result.exit_code == 0 and "Failing already, so not held against any feature: tests/test_old" in result.stderr


def counting(tmp_path, passes):
    """A test that passes on some of its runs. It counts them in a file outside the project."""
    (tmp_path / "runs").touch()
    count = f"runs = pathlib.Path('{tmp_path}/runs'); n = len(runs.read_text()); runs.write_text('x' * (n + 1))"
    return {"tests/test_moody.py": unit_test(f"{count}; assert {passes}", "import pathlib")}


@pytest.mark.slow
def test_a_flaky_test_is_reported_and_not_blamed(make_host, tmp_path):
    result = make_host(files=counting(tmp_path, "n % 2 == 0"), mode="off").run(solve())
    assert result.exit_code == 0 and result.features["add"]["flags"] == ["flaky"]
    assert "tests/test_moody.py" in result.stderr


@pytest.mark.slow
def test_a_test_that_has_gone_bad_by_itself_stays_excused_after_a_rejected_claim(make_host, tmp_path):
    host = make_host(files={**OLD, **counting(tmp_path, "n == 0")}, mode="off")
    assert host.run([write("old.py", "N = 2\n"), *solve(), write("old.py", "N = 1\n"), claim()]).exit_code == 0
    assert "this breaks tests/test_old.py::Test::test_it.\n" in host.model.told(2)


@pytest.mark.slow
def test_a_baseline_taken_before_a_service_was_up_does_not_excuse_its_tests(make_host):
    needy = unit_test("assert os.path.exists('up.ignored') and N == 1", "import os\nfrom old import N")
    host = make_host(files={**OLD, "tests/test_old.py": needy})
    assert json.loads(host.cli("run", "--dry-run", "--json").stdout)["suite_seconds"] > 0
    host.put({"up.ignored": ""})
    assert host.run([write("old.py", "N = 2\n"), *solve()]).exit_code == 1
    assert "breaks tests/test_old.py" in host.model.told(2)


@pytest.mark.slow
def test_the_whole_suite_runs_once_a_feature_and_only_after_the_evidence_passes(make_host, tmp_path):
    host = make_host("add", "negate", files=counting(tmp_path, "True"), mode="off")
    assert host.run([claim(), *solve(), *solve(BOTH)]).exit_code == 0
    assert os.path.getsize(tmp_path / "runs") == 3  # the baseline, and each feature


def test_the_user_hears_that_their_evidence_is_skipped(make_host):
    host = make_host(files={"tests/test_add.py": unit_test("self.skipTest('later')")})
    result = host.run(solve())
    assert result.exit_code == 1 and "tests/test_add.py is skipped rather than failing" in result.stderr


def test_a_secret_is_not_committed(make_host):
    host = make_host(files={".gitattributes": "* -diff\n"})
    assert host.run(solve(f"{ADD}KEY = 'ghp_{'aB3dE5gH7' * 4}'\n")).exit_code == 1
    assert "sums.py adds a secret" in host.model.told(1)


@pytest.mark.slow
def test_a_feature_with_tests_written_up_front_costs_two_test_runs(make_host, tmp_path):
    host = make_host("add", "negate", test=f"echo >> {tmp_path}/runs; python -m unittest", mode="off")
    assert host.run([*solve(), *solve(BOTH)]).exit_code == 0
    assert os.path.getsize(tmp_path / "runs") == 1 + 2 * 2  # the baseline shows both red


def test_a_rejected_claim_names_the_ignored_files_that_took_no_part(make_host):
    host = make_host()
    host.run([write("real.ignored", ADD), *solve("exec(open('real.ignored').read())\n")])
    assert "so they were removed: real.ignored" in host.model.told(2)


STAGE = """from pawl import Deny, Flag

def prove(ctx, candidate):
    if "+    return a + b" in candidate.diff and not candidate.rejections.get("style"):
        return Deny(f"Put b first in {', '.join(candidate.changes)}.")
    return Flag("style", candidate.run("touch litter; grep 'return' sums.py").output)
"""


@pytest.mark.slow
def test_a_kits_stage_can_reject_and_flag_in_a_run_and_in_prove(make_host):
    host = make_host(files={".pawl/stages/style.py": STAGE, "sums.py": STUBS})
    host.put({"sums.py": ADD})
    assert "Put b first in sums.py." in host.cli("prove", "add").stderr
    host.git("restore", "sums.py")
    result = host.run([claim(), *solve(), claim()])
    assert "Put b first" not in host.model.told(0) and "Put b first in sums.py." in host.model.told(2)
    assert result.features["add"]["flags"] == ["style"] and "litter" not in host.kept()


def test_a_broken_stage_stops_the_run_and_blames_no_feature(make_host):
    host = make_host(files={".pawl/stages/odd.py": "def prove(ctx, candidate):\n    1 / 0\n"})
    result = host.run(solve())
    assert (result.exit_code, host.statuses()) == (2, {"add": "pending"}) and "stage odd is broken" in result.stderr
