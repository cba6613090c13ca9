"""What the suite cannot see is named before any spend, with the real unittest and pytest."""

import pytest
from host import feature, solve, unit_test
from repos import make_repo

from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.gaps import check_gaps

TEST = unit_test("pass", imports="")
UNITTEST = "python -m unittest discover -s tests"
SEEN = {"tests/test_a.py": TEST}
MISSED = {"tests/README": "", "app/tests.py": TEST}


def wanting(*evidence, **fields):
    return Feature("next", evidence=evidence, **fields)


def gaps(root, files, todo=(), test=UNITTEST):
    make_repo(root, files)
    proof = EvidenceRunner(root, Kit(root, {"test": test, "sandbox": {"mode": "off"}}).settings, todo)
    with proof.shell() as shell:
        return check_gaps(proof, proof.survey(shell), todo)


@pytest.mark.parametrize("todo", [[], [wanting()]])
def test_a_suite_that_finds_nothing_names_the_files_that_it_missed(tmp_path, todo):
    with pytest.raises(PawlError, match=r"finds no test.*app/tests\.py"):
        gaps(tmp_path, MISSED, todo)


def test_each_folders_command_must_find_its_own_tests(tmp_path):
    files = {**SEEN, "api/tests/README": "", "api/tests.py": TEST}
    with pytest.raises(PawlError, match=r"finds no test in api.*api/tests\.py"):
        gaps(tmp_path, files, test={".": UNITTEST, "api": UNITTEST})


def test_a_project_with_no_tests_yet_has_no_gap(tmp_path):
    files = {"tests/README": "", "app/tests.py": "# Create your tests here.\n", "examples/test_demo.py": TEST}
    assert gaps(tmp_path, files, [wanting()]) == []


@pytest.mark.parametrize(("files", "todo"), [(MISSED, [wanting(check="true")]), (MISSED | SEEN, [wanting()])])
def test_missed_files_are_a_warning_for_a_list_of_checks_or_beside_tests_that_run(tmp_path, files, todo):
    (warning,) = gaps(tmp_path, files, todo)
    assert "app/tests.py" in warning


def test_a_setup_feature_may_mend_it_all(tmp_path):
    assert gaps(tmp_path, MISSED, [wanting(kind="setup"), wanting("app/tests.py")]) == []


def test_a_report_that_names_classes_misses_nothing(tmp_path):
    report = """echo '<testcase classname="Shop.CartTest" name="adds"/>' > {junit}"""
    assert gaps(tmp_path, {"tests/CartTest.php": "public function testAdds() {}"}, test=report) == []


@pytest.mark.parametrize(
    ("second", "said"), [("jest", "no report from jest"), ("bats tests", "cannot read bats"), ("true", "b.test.js")]
)
def test_a_script_whose_second_runner_goes_unseen_is_named(tmp_path, second, said):
    files = {**SEEN, "b.test.js": "test('b', () => {});", "all.sh": f"{UNITTEST}\nfalse && {second}\n"}
    assert said in gaps(tmp_path, files, test="sh all.sh")[0]


@pytest.mark.parametrize(
    ("evidence", "fix"),
    [("app/tests.py", "Set `test:`"), ("app/tests", "Set `test:`"), ("tests/test_a.py::test_it", "::Test::test_it")],
)
def test_evidence_that_exists_and_never_runs_is_refused(tmp_path, evidence, fix):
    with pytest.raises(PawlError, match="appears in no test report") as refusal:
        gaps(tmp_path, {**MISSED, **SEEN, "app/tests/test_b.py": TEST}, [wanting(evidence)])
    assert evidence in refusal.value.problem
    assert fix in refusal.value.fix


@pytest.mark.parametrize(
    "todo",
    [
        [wanting("tests/test_unwritten.py")],
        [wanting("tests/test_broken.py::Test::test_it")],
        [wanting("tests/test_a.py::Test::test_it[a new case]")],
        [wanting("tests/test_empty.py", may_change=("tests/",))],
        [wanting("tests/test_empty.py::Test::test_new"), wanting("tests/test_empty.py")],
    ],
)
def test_evidence_that_the_work_can_bring_into_the_report_is_let_through(tmp_path, todo):
    files = {**SEEN, "tests/test_broken.py": unit_test("pass", "import not_yet"), "tests/test_empty.py": ""}
    assert gaps(tmp_path, files, todo) == []


def test_evidence_that_runs_when_it_is_named_is_let_through(tmp_path):
    (warning,) = gaps(tmp_path, MISSED | SEEN, [wanting("app/tests.py")], test="python -m pytest")
    assert "app/tests.py" in warning


def test_a_run_and_doctor_refuse_before_any_request(make_host):
    host = make_host(feature("add", evidence=["loose/test_add.py"]), files={"loose/test_add.py": TEST})
    refused, examined = host.run(solve()), host.cli("doctor")
    assert (refused.exit_code, host.model.requests) == (2, [])
    assert "loose/test_add.py exists" in refused.stderr
    assert examined.exit_code
    assert "loose/test_add.py exists" in examined.stdout


@pytest.mark.slow
def test_a_runner_that_is_installed_after_the_warning_counts_in_the_next_run(make_host, monkeypatch):
    host = make_host(files={"more/test_more.py": TEST}, test='python -m unittest; [ -z "$READY" ] || pytest more')
    assert "no report from pytest" in host.cli("doctor").stdout
    monkeypatch.setenv("READY", "1")
    assert host.run(solve()).exit_code == 0
    assert not any("half seen" in event["text"] for event in host.events("notice"))
