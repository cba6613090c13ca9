"""The real pytest, run through Suite."""

import pytest
from suites import run, tree

PYTEST = "python -m pytest"
GOOD = "def test_ok(): pass\n"
KINDS = """
import pytest, unittest

def test_wrong(): print("a clue"); assert 1 + 1 == 3
def test_ok(): pass
@pytest.mark.skip
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail(strict=False)
def test_xpass(): pass
def test_deselected(): pass
@pytest.fixture
def messy(): yield; raise OSError("in teardown")
def test_teardown(messy): pass
class TestGroup:
    @pytest.mark.parametrize("text", ["a::b", "c d"])
    def test_case(self, text): pass
class TestParts(unittest.TestCase):
    def test_parts(self):
        for number in (1, 2):
            with self.subTest(number): self.assertEqual(number, 2)
"""


def test_every_kind_of_test_gets_its_outcome_despite_broken_files_and_exitfirst(tmp_path):
    files = {
        "pytest.ini": "[pytest]\naddopts = -x -k 'not deselected' --strict-config\nfilterwarnings = error\n",
        "tests/test_a.py": "import not_written_yet\n",
        "tests/test_b.py": KINDS,
        "tests/test_c.py": "import pytest\npytest.importorskip('not_installed')\n" + GOOD,
    }
    results = run(tmp_path, PYTEST, files)
    assert {test.removeprefix("tests/test_b.py::"): outcome for test, outcome in results.outcomes.items()} == {
        "tests/test_a.py": "failed",
        "tests/test_c.py": "skipped",
        **dict.fromkeys(["test_ok", "TestGroup::test_case[a::b]", "TestGroup::test_case[c d]"], "passed"),
        **dict.fromkeys(["test_wrong", "test_teardown", "TestParts::test_parts"], "failed"),
        **dict.fromkeys(["test_skip", "test_xfail", "test_xpass", "test_deselected"], "skipped"),
    }
    assert results.deselected == ["tests/test_b.py::test_deselected"]
    assert "a clue" in results.failures["tests/test_b.py::test_wrong"]
    assert "not_written_yet" in results.unmet(["tests/test_a.py::test_new"])["tests/test_a.py::test_new"]
    assert (results.problem, tree(tmp_path)) == (None, set(files))


def test_evidence_selects_its_files_even_when_the_command_names_a_folder_and_a_rootdir(tmp_path):
    files = {
        "tests/pytest.ini": "[pytest]\n",
        "src/calc.py": "import os\nassert os.environ['CI'] == '1'\n",
        "tests/test_a.py": "import calc\n" + GOOD,
        "tests/test_b.py": "open('ran', 'w')\n",
    }
    results = run(tmp_path, "PYTHONPATH=src pytest tests/", files, ["./tests/test_a.py::test_ok", "tests/test_no.py"])
    assert results.outcomes == {"tests/test_a.py::test_ok": "passed"}
    assert list(results.unmet(["tests/test_a.py", "tests/test_no.py"])) == ["tests/test_no.py"]
    assert not (tmp_path / "ran").exists()


def test_a_test_of_colours_is_not_told_to_have_none(tmp_path, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    files = {"test_a.py": "import os\ndef test_ok(): assert 'NO_COLOR' not in os.environ\n"}
    assert run(tmp_path, PYTEST, files).outcomes == {"test_a.py::test_ok": "passed"}


@pytest.mark.slow
def test_odd_file_names_stay_text(tmp_path):
    names = ["-x/test_$(touch hit) 'é.py", "[id]/test_b.py"]
    results = run(tmp_path / "a project", PYTEST, dict.fromkeys(names, GOOD), names)
    assert (results.unmet(names), tree(tmp_path / "a project")) == ({}, set(names))


@pytest.mark.parametrize("stop", ["os._exit(0)", "pytest.exit('bye', returncode=0)"])
def test_a_process_that_stops_half_way_leaves_its_file_failed(tmp_path, stop):
    source = f"import os, pytest\n{GOOD}def test_stop(): {stop}\ndef test_later(): pass\n"
    results = run(tmp_path, PYTEST, {"test_a.py": source})
    assert list(results.outcomes.values()) == ["passed", "failed", "failed"]
    assert "never finished" in results.unmet(["test_a.py"])["test_a.py"]


@pytest.mark.slow
def test_a_file_that_exits_on_import_is_red_and_does_not_stop_the_rest(tmp_path):
    results = run(tmp_path, PYTEST, {"test_a.py": "import os\nos._exit(0)\n", "test_b.py": GOOD})
    assert results.outcomes == {"test_a.py": "failed", "test_b.py::test_ok": "passed"}


@pytest.mark.slow
def test_a_conftest_that_cannot_be_imported_is_red(tmp_path):
    results = run(tmp_path, PYTEST, {"conftest.py": "import not_yet\n", "test_a.py": GOOD}, ["test_a.py"])
    assert results.problem is None
    assert "not_yet" in results.unmet(["test_a.py"])["test_a.py"]


@pytest.mark.slow
def test_evidence_that_cannot_be_collected_does_not_stop_other_evidence(tmp_path):
    files = {
        "a/conftest.py": "import not_yet\n",
        "a/test_a.py": GOOD,
        "test_b.py": "import sys\nsys.exit(0)\n",
        "test_c.py": "import pytest\npytest.importorskip('not_installed')\n",
        "test_d.py": GOOD,
    }
    evidence = list(files)[1:]
    unmet = run(tmp_path, PYTEST, files, evidence).unmet(evidence)
    assert list(unmet) == evidence[:3]
    assert "not_yet" in unmet["a/test_a.py"]


def test_no_tests_is_an_empty_report(tmp_path):
    results = run(tmp_path, PYTEST)
    assert (results.outcomes, results.problem) == ({}, None)


def test_another_features_crash_is_left_out_but_its_passing_tests_are_not(tmp_path):
    files = {"test_a.py": "import os\ndef test_open(): os._exit(1)\n" + GOOD, "test_b.py": GOOD}
    results = run(tmp_path, PYTEST, files, leave_out=["test_a.py"])
    assert results.unmet(["test_a.py::test_ok", "test_b.py"]) == {}


@pytest.mark.slow
def test_make_recipes_are_followed_past_a_red_step(tmp_path):
    files = {
        "Makefile": "RUN = pytest\ntest: unit\n\tPYTHONPATH=src $(RUN) b\nunit:\n\t@$(RUN) a\n",
        "a/test_a.py": "def test_no(): assert False\n",
        "b/test_b.py": "import calc\n" + GOOD,
        "src/calc.py": "",
    }
    assert run(tmp_path, "make test", files).outcomes == {
        "a/test_a.py::test_no": "failed",
        "b/test_b.py::test_ok": "passed",
    }


@pytest.mark.slow
def test_a_test_that_runs_pytest_itself_is_not_mixed_into_the_report(tmp_path):
    outer = "import subprocess\ndef test_outer(): assert subprocess.run(['pytest', 'inner.py']).returncode == 1\n"
    files = {"test_a.py": outer, "inner.py": "def test_inner(): assert False\n"}
    assert run(tmp_path, PYTEST, files, ["test_a.py"]).outcomes == {"test_a.py::test_outer": "passed"}


@pytest.mark.slow
def test_a_hang_is_a_failure_unless_it_is_another_features(tmp_path):
    files = {"test_a.py": GOOD + "def test_hang():\n    while True: pass\n"}
    hung = run(tmp_path, PYTEST, files, ["test_a.py"], ["test_a.py::test_hang"], timeout=5)
    assert hung.timed_out
    assert "test_hang" in hung.unmet(["test_a.py"])["test_a.py"]
    spared = run(tmp_path, PYTEST, files, ["test_a.py::test_ok"], ["test_a.py::test_hang"], timeout=5)
    assert (spared.timed_out, spared.outcomes) == (False, {"test_a.py::test_ok": "passed"})


@pytest.mark.slow
def test_xdist_workers_report(tmp_path):
    files = {"test_a.py": GOOD + "def test_no(): assert False\n", "test_b.py": GOOD}
    results = run(tmp_path, "pytest -n 2 -x", files, ["test_a.py"])
    assert results.outcomes == {"test_a.py::test_ok": "passed", "test_a.py::test_no": "failed"}


@pytest.mark.slow
def test_uv_run_is_seen_through(tmp_path):
    results = run(tmp_path, "uv run --no-project --offline pytest -q", {"test_a.py": GOOD})
    assert results.outcomes == {"test_a.py::test_ok": "passed"}


@pytest.mark.slow
def test_reports_come_out_of_the_sandbox_and_a_failure_names_the_setting_that_opens_it(tmp_path):
    files = {"test_a.py": GOOD + "def test_write(): open('.venv/new', 'w')\n", ".venv/pyvenv.cfg": ""}
    results = run(tmp_path, PYTEST, files, sandbox="required")
    assert results.outcomes == {"test_a.py::test_ok": "passed", "test_a.py::test_write": "failed"}
    assert "sandbox.writable" in results.failures["test_a.py::test_write"]
