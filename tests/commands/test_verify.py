"""`pawl verify` proves again what the list says is done."""

import json

import pytest
from host import ADD, BOTH, FILES, claim, feature, solve, unit_test, write


def done(id, **fields):
    return feature(id, status="done", **fields)


def verify(host, *flags):
    result = host.cli("verify", "--json", *flags, cwd="tests")
    return result.exit_code, {each["id"]: each["result"] for each in json.loads(result.stdout)["features"]}


def test_a_lie_fails_and_can_be_reopened_and_what_cannot_be_run_is_left_alone(make_host):
    listed = [done("add"), done("negate"), done("gone"), done("lint", evidence=[], check="false")]
    host = make_host(*listed, done("prose", evidence=["sums.py"]), "open", files={"sums.py": ADD})
    found = {"add": "holds", "negate": "fails", "gone": "fails", "lint": "fails", "prose": "unproven"}
    assert verify(host) == (1, found) and set(host.statuses().values()) == {"done", "pending"} and host.clean()
    assert "NotImplementedError" in host.cli("verify", "--reopen").stdout
    assert [id for id, status in host.statuses().items() if status == "done"] == ["add", "prose"]
    assert verify(host) == (0, {"add": "holds", "prose": "unproven"})


def test_fresh_sees_only_what_is_committed_and_what_init_sh_makes(make_host):
    files = {"sums.py": "exec(open('real.ignored').read())\n", "real.ignored": ADD}
    host = make_host(done("add"), files=files)
    assert (verify(host)[0], verify(host, "--fresh")[0]) == (0, 1)
    host.put({"init.sh": "echo 'add = lambda a, b: a + b' > real.ignored\n"})
    host.commit()
    assert verify(host, "--fresh")[0] == 0 and host.read("real.ignored") == ADD


def test_tests_that_a_done_feature_replaced_need_not_hold(make_host):
    stale = FILES["tests/test_add.py"] + "\n    def test_stale(self):\n        assert add(1, 1) == 11\n"
    negate = done("negate", replaces=["tests/test_add.py::Test::test_stale", "tests/test_gone.py"])
    host = make_host(done("add"), done("gone"), negate, files={"sums.py": BOTH, "tests/test_add.py": stale})
    assert verify(host) == (0, {"add": "holds", "gone": "unproven", "negate": "holds"})
    host.put({"sums.py": BOTH.replace("a + b", "0")})
    assert verify(host)[1]["add"] == "fails"


def test_a_runner_that_is_not_installed_reopens_nothing(make_host):
    host = make_host(done("add"), files={"sums.py": ADD}, test="no-such-folder/pytest")
    assert verify(host) == (1, {"add": "fails"})
    result = host.cli("verify", "--reopen")
    assert result.exit_code == 2 and "Nothing was reopened" in result.stderr and host.clean()


@pytest.mark.slow
def test_a_commit_passes_the_stages_that_it_names_until_it_is_amended(make_host):
    host = make_host(feature("add", evidence=[]), done("prose", evidence=["sums.py"]))
    test = unit_test("assert add(1, 1) == 2")
    host.run([write("tests/test_new.py", test), claim(evidence=["tests/test_new.py"]), *solve()])
    assert verify(host, "--commits") == (0, {"add": "holds", "prose": "unproven"})
    proven = host.git("rev-parse", "HEAD")
    for files, why in [
        ({"sums.py": ADD.replace("+", "-")}, "evidence rejects it"),
        ({"tests/test_new.py": unit_test("assert add")}, "its evidence passes on the commit before"),
        ({"init.sh": "true\n"}, "protection flags it"),
    ]:
        host.git("reset", "--hard", proven)
        host.put(files)
        host.git("add", "--all")
        host.git("commit", "--amend", "--no-edit")
        result = host.cli("verify", "--commits")
        assert result.exit_code == 1
        assert why in result.stdout
