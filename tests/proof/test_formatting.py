"""The project's formatter runs on the work, and on nothing else. ruff is the real one."""

import pytest
from host import ADD, STUBS, claim, feature, solve, unit_test, write

CRAMPED = ADD.replace("a + b", "a+b")
SPACES = "sed -i 's/a+b/a + b/'"


def test_any_command_gets_the_changed_files_and_costs_no_call(make_host):
    host = make_host(files={"other.py": "# a+b\n"}, format=SPACES, check="! grep a+b sums.py")
    assert host.run([write("-it's new.py", "# a+b\n"), *solve(CRAMPED)]).exit_code == 0
    assert (host.read("sums.py"), host.read("-it's new.py"), host.read("other.py")) == (ADD, "# a + b\n", "# a+b\n")
    assert len(host.model.requests) == 3


@pytest.mark.slow
@pytest.mark.parametrize("command", ["ruff format", "ruff format ."])
def test_untouched_excluded_and_untidy_files_stay_as_they_are(make_host, command):
    files = {"ruff.toml": "exclude = ['samples']\n", "untouched.py": "a=1\n", "legacy.py": "a=1\n"}
    host = make_host(files=files, format=command)
    work = [write("samples/bad.py", "a=1\n"), write("legacy.py", "a=1\nb=2\n"), write("new.py", "a=1\n")]
    assert host.run([*work, *solve(CRAMPED)]).exit_code == 0
    assert (host.read("sums.py"), host.read("new.py")) == (ADD, "a = 1\n")
    assert [host.read(path) for path in ("untouched.py", "samples/bad.py")] == ["a=1\n"] * 2
    assert host.read("legacy.py") == "a=1\nb=2\n"


@pytest.mark.slow
def test_new_tests_are_formatted_before_they_are_frozen(make_host):
    host = make_host(feature("sum", evidence=[]), format="ruff format", check="ruff format --check tests/test_sum.py")
    test = [write("tests/test_sum.py", unit_test("assert add(1,2)==3")), claim(evidence=["tests/test_sum.py"])]
    assert host.run([*test, *solve()]).exit_code == 0
    assert "assert add(1, 2) == 3" in host.read("tests/test_sum.py") and len(host.model.requests) == 4


@pytest.mark.slow
def test_what_a_formatter_leaves_has_to_pass_the_proof(make_host):
    host = make_host(format="sed -i 's/a + b/a - b/'")
    assert host.run(solve()).exit_code == 1 and host.read("sums.py") == STUBS
