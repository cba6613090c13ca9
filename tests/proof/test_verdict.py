"""The test command's own verdict: coverage thresholds, steps after the runner, and commands that give no report."""

import json

import pytest
from host import ADD, BOTH, feature, solve
from suites import run

from pawl.proof.runners.complaints import complaints_in, worsened

NOISY = ADD + "print('left in')\n"
NO_PRINT = "! grep -n 'print(' sums.py"


@pytest.mark.slow
def test_a_step_after_the_runner_holds_while_another_feature_is_still_red(make_host):
    host = make_host("add", "negate", test=f"python -m unittest && {NO_PRINT}")
    assert host.run([*solve(NOISY), *solve(ADD), *solve(BOTH)]).exit_code == 0
    assert "print('left in')" in host.model.told(1) and host.read("sums.py") == BOTH


@pytest.mark.slow
def test_a_step_that_failed_only_for_the_red_evidence_must_hold_afterwards(make_host):
    compiles = "{ [ ! -f tests/test_add.py ] || grep -q 'a + b' sums.py; }"
    host = make_host(test=f"python -m unittest && {compiles} && {NO_PRINT}")
    assert host.run([*solve(NOISY), *solve(ADD)]).exit_code == 0
    assert host.read("sums.py") == ADD


@pytest.mark.slow
def test_a_step_that_always_failed_is_named_and_may_not_get_worse(make_host):
    lint = "grep -Hn 'print(\\|def negate' sums.py | sed 's/$/ error/'; false"
    host = make_host(test=f"python -m unittest && {{ {lint}; }}")
    assert host.run([*solve(NOISY), *solve(ADD)]).exit_code == 0
    assert "this is worse" in host.model.told(1) and host.read("sums.py") == ADD
    assert "Before any work" in json.dumps(host.events())


def test_a_plugin_that_fails_the_run_counts_for_the_whole_suite_only(tmp_path):
    files = {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"}
    files["test_a.py"] = "def test_a():\n    pass\n"
    assert list(run(tmp_path, "pytest", files).objections) == ["."]
    assert not run(tmp_path, "pytest", evidence=["test_a.py"]).objections


@pytest.mark.slow
def test_jests_coverage_threshold_is_seen_beside_a_red_test(tmp_path):
    jest = {"collectCoverage": True, "coverageThreshold": {"global": {"functions": 100}}}
    files = {
        "package.json": json.dumps({"jest": jest}),
        "a.js": "exports.one = () => 1;\nexports.two = () => 2;\n",
        "a.test.js": "test('one', () => { require('./a').one(); });\n",
        "red.test.js": "test('red', () => { throw new Error(); });\n",
    }
    assert "50%" in run(tmp_path, "jest", files).complaints["."][0]
    assert not run(tmp_path, "jest", {"a.js": "exports.one = () => 1;\n"}).objections


@pytest.mark.parametrize(
    "line",
    [
        "FAIL Required test coverage of 100% not reached. Total coverage: {}%",
        "Coverage failure: total of {} is less than fail-under=100",
        "ERROR: Coverage for lines ({}%) does not meet global threshold (100%)",
        'Jest: "global" coverage threshold for lines (100%) not met: {}%',
    ],
)
def test_coverage_that_was_short_may_rise_but_not_fall(line):
    low, high = (complaints_in(f"other\n{line.format(figure)}\n", "") for figure in (90.5, 96))
    assert (worsened(high, low, []), worsened(low, high, []), worsened(low, low, [])) == ([line.format(90.5)], [], [])


def test_only_new_errors_in_changed_files_are_worse():
    before = complaints_in("src/a.ts(1,2): error TS2322: old\n", "")
    lines = ["src/a.ts(9,2): error TS2322: old", "src/a.ts(3,1): error TS2304: new", "src/b.ts(1,1): error TS2304: far"]
    assert worsened(before, complaints_in("\n".join(lines), ""), ["web/src/a.ts"]) == [lines[1]]


EACH_SCRIPT = 'for file in tests/*_test.sh; do sh "$file" || exit 1; done'
SCRIPTS = {
    "tests/old_test.sh": "grep -q 'def negate' sums.py",
    "tests/add_test.sh": "grep -q 'a + b' sums.py",
    "tests/negate_test.sh": "grep -q 'return -a' sums.py",
}


@pytest.mark.slow
def test_a_command_with_no_report_is_judged_by_its_exit_code(make_host):
    listed = [feature(id, evidence=[f"tests/{id}_test.sh"]) for id in ("add", "negate")]
    host = make_host(*listed, files=SCRIPTS, test=EACH_SCRIPT)
    result = host.run([*solve("def add(a, b):\n    return a + b\n"), *solve(ADD), *solve(BOTH)])
    assert result.exit_code == 0 and "exited with 1" in host.model.told(1)
    assert host.git("log", "--format=%B").count("Proof: proven") == 2
    assert "judged by its exit code" in json.dumps(host.events())


def test_an_exit_code_alone_does_not_make_a_feature_done(make_host):
    host = make_host(feature("add", evidence=["tests/add_test.sh"]), files=SCRIPTS, test="sh tests/old_test.sh")
    result = host.run([])
    assert result.exit_code == 2 and "does not say whether it ran" in result.stderr


ONLY_BY_NAME = """def pytest_configure(config):
    if not any(path.endswith(".py") for path in config.args):
        config.option.keyword = "not add"
"""


@pytest.mark.slow
def test_evidence_that_the_whole_suite_deselects_is_run_by_name_and_goes_on_guarding(make_host):
    host = make_host("add", "negate", test="python -m pytest", files={"conftest.py": ONLY_BY_NAME})
    result = host.run([*solve(ADD), *solve(BOTH.replace("a + b", "0")), *solve(BOTH)])
    assert result.exit_code == 0, result.output
    assert "breaks tests/test_add.py" in host.model.told(3) and host.read("sums.py") == BOTH
    assert "is skipped rather than failing" not in json.dumps(host.events())
