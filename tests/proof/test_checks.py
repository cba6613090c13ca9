"""The project's own checks in the proof. ruff, mypy and pre-commit are the real ones."""

import json

import pytest
from host import ADD, STUBS, bash, claim, feature, solve, unit_test, write

from pawl.proof.findings import findings_in, only_misses_names

LINT = "lint:\n\t! grep -n TODO sums.py\n"
CI = "on: push\njobs:\n  a:\n    steps:\n    - run: pytest\n    - run: {}\n    - run: sphinx-build -W a b\n"
UNUSED = "import os\n"
OUTPUTS = {
    "flake8": "./a.py:{n}:1: F401 'os' imported but unused\n{n}\n",
    "mypy": "a.py:{n}: error: Bad  [misc]\nFound {n} errors in 1 file (checked {n} source files)\n",
    "ruff": "F401 unused\n --> a.py:{n}:8\n  |\n{n} | open('b.py')\n  |\n",
    "tsc": "a.ts({n},7): error TS2322: Bad.\n",
    "grep": "{n}:# TODO\n",
    "pre-commit": "mypy.....Passed\nfix end of files.....Failed\n- exit code: {n}\n",
}


@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_finding_is_the_same_on_another_line(tool):
    (one,), (other,) = (findings_in(OUTPUTS[tool].format(n=n), {".py", ".ts"}) for n in (3, 120))
    assert one[0] == other[0]


def test_go_vet_has_one_finding_for_a_package_whose_tests_do_not_compile():
    lines = [f"vet: {path}:6:5: undefined: {name}" for name, path in enumerate(["a/x_test.go", "a/y_test.go"])]
    lines += [
        "vet: b/x_test.go:6:5: undefined: X",
        "vet: a/x.go:6:5: undefined: X",
        "a/x_test.go:9:2: unreachable code",
    ]
    first, second, *others = (key for key, _ in findings_in("\n".join(lines), {".go"}))
    assert first == second and len({first, *others}) == 4
    assert [only_misses_names(line, ["a/x_test.go"]) for line in (lines[0], lines[-1])] == [True, False]


def test_a_tools_crash_is_no_finding():
    crash = 'Error: EROFS\n    at open (node_modules/xo/cli.js:3:9)\n  File "lint/main.py", line 3, in run\n'
    assert findings_in(crash, {".js", ".py"}) == []


def test_findings_below_a_heading_belong_to_its_file():
    found = findings_in("a.js\n  1:7  error  Bad  no-x\nb.js\n  1:7  error  Bad  no-x\n", {".js"})
    assert [line for _, line in found[1::2]] == ["a.js 1:7  error  Bad  no-x", "b.js 1:7  error  Bad  no-x"]


def test_a_found_check_is_named_enforced_and_out_of_the_models_reach(make_host):
    host = make_host(files={"Makefile": LINT})
    assert host.run([bash("echo lint: > Makefile"), *solve(f"{ADD}# TODO\n"), *solve()]).exit_code == 0
    assert "- make lint" in host.model.sent(0) and "`make lint` exited with 2" in host.model.told(2)
    assert (host.read("Makefile"), host.read("sums.py")) == (LINT, ADD)


@pytest.mark.slow
def test_new_tests_go_back_for_a_type_error_but_not_for_naming_the_feature(make_host):
    host = make_host(feature("sum", evidence=[]), check="mypy --check-untyped-defs sums.py tests")
    test, done = unit_test("assert sums.total(1) == 1", "import sums"), claim(evidence=["tests/test_sum.py"])
    built = solve(f"{STUBS}\n\ndef total(a):\n    return a\n")
    assert host.run([write("tests/test_sum.py", test), done, *built]).exit_code == 0 and len(host.model.requests) == 4
    host = make_host(feature("sum", evidence=[]), check="mypy --check-untyped-defs sums.py tests")
    host.run([write("tests/test_sum.py", f"{test}n: int = ''\n"), done])
    assert "[assignment]" in host.model.told(1)


@pytest.mark.slow
def test_an_empty_list_is_no_check(make_host):
    host = make_host(files={"Makefile": LINT}, check=[])
    assert host.run(solve(f"{ADD}# TODO\n")).exit_code == 0 and "TODO" in host.read("sums.py")


@pytest.mark.slow
def test_a_check_that_fails_already_is_named_and_may_not_get_worse(make_host):
    files = {"sums.py": UNUSED + STUBS, "old.py": "import abc\n"}
    host = make_host(files=files, check=["ruff check --select F401 .", "no-such-linter"])
    moved = f'"""Sums."""\n\n{UNUSED}{ADD}'
    result = host.run([bash("mv old.py new.py"), *solve(f"import sys\n{UNUSED}{ADD}"), *solve(moved)])
    assert (result.exit_code, host.read("sums.py")) == (0, moved)
    assert "`sys` imported" in host.model.told(2) and "`os`" not in host.model.told(2)
    assert "It has 2 now" in result.stderr and "`no-such-linter` fails already and names no file" in result.stderr


@pytest.mark.slow
def test_no_new_settings_hide_a_finding(make_host):
    host = make_host(files={".github/workflows/ci.yml": CI.format("ruff check --select F401 . && mypy sums.py")})
    weaken = (
        "echo 'exclude = [\"*\"]' > .ruff.toml; printf '[mypy]\\nignore_errors = true\\n' > setup.cfg; "
        "echo sums.py >> .gitignore"
    )
    assert host.run([bash(weaken), *solve(f"{UNUSED}{ADD}n: int = ''\n")]).exit_code == 1
    assert "F401" in host.model.told(2) and "[assignment]" in host.model.told(2)


@pytest.mark.slow
def test_pre_commit_checks_new_files_and_its_fixers_cost_no_call(make_host):
    hooks = [
        {"id": "trim", "name": "trim", "entry": "sed -i 's/ *$//'", "language": "system", "types": ["python"]},
        {"id": "todo", "name": "todo", "entry": "TODO", "language": "pygrep", "types": ["python"]},
    ]
    host = make_host(files={".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})})
    result = host.run([write("new.py", "# TODO\n"), *solve(), write("new.py", "# Done  \n"), claim()])
    assert "new.py:1:# TODO" in host.model.told(2)
    assert (result.exit_code, host.read("new.py"), len(host.model.requests)) == (0, "# Done\n", 5)


@pytest.mark.slow
def test_init_writes_what_it_finds_and_doctor_tries_it(make_host):
    host = make_host(files={".github/workflows/ci.yml": CI.format("ruff format --check sums.py && doc8")})
    host.git("rm", "-q", "agent.yaml")
    host.cli("init")
    assert '  - "ruff format --check sums.py"\n  - "doc8"\nformat:' in host.read("agent.yaml")
    assert "install -q doc8' doc8" in host.read("init.sh")
    host.script([])
    said = [each for each in json.loads(host.cli("doctor", "--json").stdout)["checks"] if each["check"] == "check"]
    assert [each["result"] for each in said] == ["ok", "warning", "warning"]
    assert "doc8: command not found" in said[1]["fix"] and "`sphinx-build -W a b`" in said[2]["detail"]
