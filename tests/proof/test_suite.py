"""What counts as a test, what meets evidence, and which command runs it."""

import random

import pytest
from repos import put
from suites import run

from pawl.proof.results import Results, covers
from pawl.proof.runners.recognise import recognise
from pawl.proof.suite import Suite
from pawl.workspace.packages.detection import detect_test
from pawl.workspace.shell import Shell

TESTS = """tests/test_a.py a_test.py ./tests/ tests/unit web/a.test.tsx a.spec.mjs test/a.js src/__tests__/a.ts
    calc/a_test.go tests/a.rs src/lib.rs::tests::adds spec/a_spec.rb src/test/java/CalcTest.java tests\\test_a.py"""
PATHS = """src/login.tsx src/lib.rs src/auth tests/conftest.py tests/helpers.py tests/fixtures tests/data/a.json
    tests/common/mod.rs test/fixtures/a.js latest.js testing.py contest.py docs/test.md Makefile"""


def writes(file, name="ok"):
    return f"""echo '<testcase file="{file}" name="{name}"/>' > {{junit}}"""


def test_tests_are_told_from_other_paths_before_they_exist(tmp_path):
    suite = Suite(tmp_path, None, 1)
    assert list(filter(suite.is_test, (TESTS + " " + PATHS).split())) == TESTS.split()


@pytest.mark.parametrize(
    ("evidence", "inside", "outside"),
    [
        ("./tests/", "tests/a.py::test", "tests2/a.py::test"),
        ("a.py", "a.py", "a.pyi"),
        ("a.py::Group", "a.py::Group::test", "a.py::Grouped::test"),
        ("a.py::test", "a.py::test[1]", "a.py::test_more"),
        ("a_test.go::TestA", "a_test.go::TestA/part", "b_test.go::TestA"),
        ("a.test.js::reads a", "a.test.js::reads a", "a.test.js::reads a/b"),
    ],
)
def test_evidence_covers_what_is_in_it_and_nothing_that_merely_starts_alike(evidence, inside, outside):
    assert (covers(evidence, inside), covers(evidence, outside)) == (True, False)


def test_evidence_is_met_exactly_when_it_has_tests_and_every_one_passed():
    dice = random.Random(1)
    for _ in range(300):
        results, seen = Results(), {}
        for _ in range(dice.randrange(6)):
            folder, file, name = (dice.choice(["a", "ab"]) for _ in range(3))
            outcome = dice.choice(["passed", "passed", "failed", "skipped"])
            results.add(f"{folder}/{file}.py::{name}", outcome)
            for item in (folder, f"{folder}/{file}.py", f"{folder}/{file}.py::{name}"):
                seen.setdefault(item, set()).add(outcome)
        items = ["a", "ab", "a/a.py", "a/ab.py", "a/a.py::a", "ab/a.py::ab"]
        assert list(results.unmet(items)) == [item for item in items if seen.get(item) != {"passed"}]


def test_a_misspelt_id_is_shown_the_real_ones_and_a_summary_the_first_failure():
    results = Results({"a.py::test_add": "passed", "b.py::x": "failed", "b.py::y": "failed"}, {"b.py::x": "1 != 2"})
    assert "a.py::test_add" in results.unmet(["a.py::test_sum"])["a.py::test_sum"]
    assert results.summary() == "1 passed, 2 failed\n\nb.py::x failed:\n1 != 2"


def test_evidence_goes_to_the_closest_directory(tmp_path):
    commands = {".": "touch ran; " + writes("a_test.sh"), "./web/": writes("b_test.sh")}
    alone = run(tmp_path, commands, {"web/b_test.sh": ""}, ["web/b_test.sh"])
    assert (list(alone.outcomes), (tmp_path / "ran").exists()) == (["web/b_test.sh::ok"], False)
    assert list(run(tmp_path, commands).outcomes) == ["a_test.sh::ok", "web/b_test.sh::ok"]


def test_an_earlier_runs_report_is_never_read(tmp_path):
    suite = Suite(tmp_path, f"mkdir once && {writes('a_test.sh')}", 30)
    with Shell(tmp_path) as shell:
        assert (suite.run(shell).outcomes, suite.run(shell).outcomes) == ({"a_test.sh::ok": "passed"}, {})


@pytest.mark.parametrize(
    ("test", "fix"),
    [(None, "Set `test:`"), ({"gone": "pytest"}, "not a directory"), ("./venv/bin/pytest", "install it in init.sh")],
)
def test_a_suite_that_cannot_run_names_the_fix(tmp_path, test, fix):
    assert fix in run(tmp_path, test).problem


def test_gradle_inside_a_script_is_told_to_be_called_directly(tmp_path):
    files = {"all.sh": "./gradlew test", "gradlew": "#!/bin/sh\n"}
    assert "Call it directly" in run(tmp_path, "sh all.sh", files).problem


def test_a_hang_is_a_problem_that_names_the_setting(tmp_path):
    results = run(tmp_path, writes("a_test.sh") + "; sleep 60", timeout=0.5)
    assert results.timed_out
    assert "test_timeout" in results.unmet(["a_test.sh::ok"])["a_test.sh::ok"]


@pytest.mark.parametrize(
    ("command", "runners"),
    [
        ("poetry run python -m pytest -q", ["pytest"]),
        ("npm t", ["vitest"]),
        ("npm --prefix web run unit && cargo +nightly test", ["jest", "cargo"]),
        ("cd web && yarn unit", ["jest"]),
        ("npm run all", ["vitest", "jest", "mocha"]),
        ("coverage run manage.py test && ./mvnw -B verify", ["unittest", "maven"]),
        ("./gradlew :app:testDebugUnitTest", ["gradle"]),
        ("npx playwright install && ./gradlew assemble", []),
        ("./check", ["unittest", "go"]),
        ("pip install pytest && ./other --config jest.json", []),
    ],
)
def test_runners_are_recognised_through_wrappers(tmp_path, command, runners):
    files = {
        "package.json": '\ufeff{"scripts": {"test": "tsc && npm run unit", "unit": "vitest run", "old": "jest", '
        '"all": "run-s unit old:*", "old:a": "jest", "postall": "mocha"}}\r\n',
        "web/package.json": '{"scripts": {"unit": "jest --ci"}}',
        "check": "#!/bin/sh\n# not pytest\npython3 -m unittest\ngo \\\n  test ./...\n",
    }
    put(tmp_path, files)
    with Shell(tmp_path) as shell:
        found = recognise(shell, tmp_path, ".", command).runners
    assert [runner.__name__.rpartition(".")[2] for runner in found] == runners


DJANGO = {"manage.py": "import django", "requirements.txt": "django\n"}
BROWSER = {"playwright.config.ts": "", "package.json": "{}"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (DJANGO, "python manage.py test --noinput"),
        ({**DJANGO, "requirements-dev.txt": "pytest-django\n"}, "python -m pytest"),
        ({"manage.py": "import flask"}, "python -m pytest"),
        ({f"api/{name}": text for name, text in DJANGO.items()}, {"api": ".venv/bin/python manage.py test --noinput"}),
        (BROWSER, "npx playwright test"),
    ],
)
def test_a_frameworks_own_runner_is_detected(tmp_path, files, command):
    put(tmp_path, files)
    assert detect_test(tmp_path) == command


@pytest.mark.parametrize(
    ("command", "script", "line"),
    [
        ("npm test", "vitest", "npm test && playwright test"),
        ("npm test", "vitest && playwright test", "npm test"),
        ("npm run test", "vitest", "npm run test"),
    ],
)
def test_playwright_is_added_to_the_plain_test_script_that_leaves_it_out(tmp_path, command, script, line):
    put(tmp_path, {**BROWSER, "package.json": f'{{"scripts": {{"test": "{script}"}}}}'})
    with Shell(tmp_path) as shell:
        assert recognise(shell, tmp_path, ".", command).line == line
