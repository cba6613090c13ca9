"""A feature reads the code once, runs the suite once, and leaves its tests where the project keeps them."""

import json

import pytest
from host import ADD, BOTH, FILES, STUBS, bash, claim, feature, solve, unit_test, write
from scripts import Scripts, assert_tidy

from pawl.core.settings import Sandbox
from pawl.proof import bench, checks
from pawl.testing import call, say
from pawl.workspace.shell import can_mount

TEST, NEARBY = "tests/test_add.py", "tests/test_nearby.py"
ADDED = "\n    # Requirement: signs are kept\n    def test_signs(self):\n        assert add(-4711, 1) == -4710\n"
SIGNS = f"{TEST}::Test::test_signs"
NO_OBJECTION = say(json.dumps({"verdict": "no_objection", "reason": "Fine."}))
SEND_BACK = say(json.dumps({"verdict": "send_back", "reason": "It rounds floats."}))
NEGATES = BOTH.replace("return a + b", "raise NotImplementedError")


def added_to_the_file(text=FILES[TEST] + ADDED):
    return [write(TEST, text), claim(evidence=[SIGNS])]


def unchanged(*assertions):
    text = unit_test(assertions[0]).replace("    def", "    # Unchanged: negation\n    def")
    return write(
        NEARBY, text + "".join(f"\n    def test_{n}(self):\n        {a}\n" for n, a in enumerate(assertions[1:]))
    )


def test_held_out_tests_join_the_projects_file_and_the_suite_runs_once(make_host, tmp_path):
    counting = unit_test(f"open({str(tmp_path / 'runs')!r}, 'a').write('x')")
    host = make_host(held_out=True, mode="off", files={"tests/test_other.py": counting})
    result = host.run([*added_to_the_file(), bash(f"cat {TEST}"), *solve(ADD.replace("a + b", "abs(a) + b")), *solve()])
    assert "signs are kept" in host.model.told(4) and "4711" not in json.dumps(host.model.requests[2:])
    assert (result.features["add"]["flags"], host.read(TEST)) == ([], FILES[TEST] + ADDED)
    assert (tmp_path / "runs").read_text() == "xx"  # the baseline, and the proof


@pytest.mark.slow
def test_the_writer_may_only_add_under_new_names(make_host):
    host = make_host(held_out=True)
    edited, repeated = FILES[TEST].replace("== 5", "> 0") + ADDED, FILES[TEST] + ADDED.replace("test_signs", "test_it")
    assert (
        host.run([*added_to_the_file(edited), *added_to_the_file(repeated), *added_to_the_file(), *solve()]).exit_code
        == 0
    )
    assert "Only add" in host.model.told(1) and host.model.result(3)["is_error"]


@pytest.mark.slow
def test_they_are_merged_with_what_the_builder_adds_to_the_same_file(make_host):
    old = unit_test("assert True")
    host = make_host(held_out=True, files={"tests/test_old.py": old})
    mine = "\n    def test_mine(self):\n        assert add(0, 0) == 0\n"
    host.run(
        [
            write("tests/test_old.py", old + ADDED),
            claim(evidence=["tests/test_old.py"]),
            write("tests/test_old.py", old + mine),
            *solve(),
        ]
    )
    assert all(name in host.read("tests/test_old.py") for name in ("test_it", "test_mine", "test_signs"))


@pytest.mark.slow
def test_a_visible_test_that_fails_only_beside_them_shows_the_builder_nothing(make_host):
    old = unit_test("import sums; assert not getattr(sums, 'SEEN', ''), sums.SEEN")
    host = make_host(held_out=True, files={"tests/test_old.py": old, ".pawl/stages/special_cases.py": ""})
    result = host.run([*added_to_the_file(), *solve(f"{ADD}SEEN = open({TEST!r}).read().partition('test_signs')[2]\n")])
    assert "4711" not in json.dumps(host.model.requests[2:])
    assert (result.exit_code, host.read(TEST)) == (0, FILES[TEST]) and "are not committed" in result.stderr


@pytest.mark.slow
def test_the_writers_and_the_builder_share_one_conversation_and_one_list_of_tools(make_host):
    host = make_host(feature("add", evidence=[]), held_out=True, files={TEST: ""})
    tests = [call("read_file", path="sums.py"), write(TEST, FILES[TEST]), claim(evidence=[TEST])]
    host.run([*tests, call("remember", text="4711"), *added_to_the_file(), *solve()])
    last_of_tests, held_out, build = (host.model.requests[n] for n in (2, 3, 6))
    assert last_of_tests["tools"] == held_out["tools"] == build["tools"]
    assert host.model.usage[6]["cache_read_input_tokens"] > 5 * host.model.usage[6]["cache_creation_input_tokens"]
    assert host.model.result(3)["is_error"] and "4711" not in json.dumps(build)
    assert host.statuses() == {"add": "done"}


@pytest.mark.parametrize(("again", "flags"), [(solve(BOTH), []), ([claim()], ["behaviour_changed"])])
@pytest.mark.slow
def test_other_behaviour_that_changes_goes_back_once_and_is_then_flagged(make_host, again, flags):
    host = make_host(held_out=True, files={"sums.py": NEGATES, "tests/test_negate.py": ""})
    nearby = unchanged("self.assertEqual(negate(-7), 7)", "assert negate(1) == 'a wrong guess'")
    result = host.run([nearby, *added_to_the_file(), *solve(BOTH.replace("-a", "-abs(a)")), *again])
    assert "-7 != 7" in host.model.told(4) and "guess" not in host.model.told(4)
    assert (result.exit_code, result.features["add"]["flags"]) == (0, flags) and NEARBY not in host.kept()


@pytest.mark.slow
def test_a_change_gets_those_tests_unless_it_names_only_documents(make_host):
    docs = feature("docs", kind="change", evidence=[], description="Reword `README.md`.")
    tidy = feature("tidy", kind="change", evidence=[], description="Tidy sums.py.")
    host = make_host(docs, tidy, held_out=True, files={"sums.py": NEGATES, "README.md": "a"})
    nearby = [unchanged("assert negate(-7) == 7"), claim(evidence=[NEARBY])]
    result = host.run([write("README.md", "b"), claim(), *nearby, *solve(NEGATES.replace("-a", "-abs(a)")), claim()])
    assert [result.features[id]["flags"] for id in ("docs", "tidy")] == [[], ["behaviour_changed"]]


def test_a_test_of_the_changelog_goes_back_once(make_host):
    host = make_host(feature("add", evidence=[]), files={TEST: ""})
    host.run([write(TEST, unit_test("assert 'add' in open('CHANGELOG.md').read()")), claim(evidence=[TEST])])
    assert "reads CHANGELOG.md" in host.model.told(1)


@pytest.mark.slow
def test_a_long_diff_is_reviewed_in_parts_that_miss_no_line(make_host):
    files = {f"m{n}.py": "".join(f"old_{n}_{line} = 1\n" for line in range(900)) for n in range(4)}
    host = make_host(
        feature("add", kind="change", evidence=[]), review=True, files=files, context={"max_tokens": 30_000}
    )
    assert host.run([bash("sed -i s/old_/new_/ m?.py"), claim()]).features["add"]["flags"] == []
    seen = "".join(map(json.dumps, host.model.unscripted))
    assert len(host.model.unscripted) > 1 and all(
        f"-{line}" in seen for text in files.values() for line in text.splitlines()[::50]
    )


@pytest.mark.slow
def test_the_reviewer_works_beside_a_slow_suite_on_a_copy_and_hears_its_earlier_objections(
    make_host, tmp_path, monkeypatch
):
    """The suite ends only once the reviewer has been called, and held-out tests are in the checkout meanwhile."""
    monkeypatch.setattr(bench, "SLOW_SUITE", 0)
    called = tmp_path / "called"
    waits = f"while 'a + b' in open('sums.py').read() and not os.path.exists({str(called)!r}): time.sleep(0.02)"
    host = make_host(
        held_out=True,
        review=True,
        mode="off",
        test_timeout=60,
        files={"tests/test_old.py": unit_test(waits, "import os, time")},
    )
    looks = [call("grep", pattern="assert add"), call("read_file", path="sums.py")]
    turns = [*added_to_the_file(), *solve(), *looks, SEND_BACK, claim(), NO_OBJECTION]
    host.meanwhile(called.touch, turns, before=6, plays=["held_out"])
    assert host.run().exit_code == 0 and host.read("sums.py") != STUBS
    assert "add(2, 3)" in host.model.sent(5) and "a + b" in host.model.sent(6)
    assert "4711" not in json.dumps(host.model.requests[2:]) and "It rounds floats." in host.model.sent(8)


@pytest.mark.slow
def test_the_next_features_tests_are_written_beside_a_slow_suite(make_host, tmp_path, monkeypatch):
    """The first feature's proof ends only once the second's writer has been called. Both add to one file."""
    monkeypatch.setattr(bench, "SLOW_SUITE", 0)
    if not can_mount(Sandbox("required")):
        pytest.skip("needs bubblewrap")
    (go := tmp_path / "signal/go").parent.mkdir()
    old, path = unit_test("pass"), "tests/test_old.py"
    one, two = (f"\n    def test_{name}(self):\n        import {name}\n" for name in ("one", "two"))
    host = make_host(feature("one", evidence=[]), feature("two", evidence=[]), files={path: old}, test_timeout=60)
    host.configure(sandbox={"mode": "required", "readable": [str(go.parent)]})
    waits = f"import os, time\nwhile not os.path.exists({str(go)!r}):\n    time.sleep(0.02)\n"
    names = {name: claim(evidence=[f"{path}::Test::test_{name}"]) for name in ("one", "two")}
    tests = [write(path, old + two), lambda: go.touch() or names["two"], write(path, old + one + two), names["two"]]
    scripts = Scripts(
        one=[write(path, old + one), names["one"], write("one.py", waits), claim()],
        two=[*tests, write("two.py", "X = 2\n"), claim()],
    )
    assert host.run(scripts).exit_code == 0 and host.read(path) == old + one + two
    assert "Resolve the conflict markers" in scripts.heard["two"][2] and "one.py" in scripts.heard["two"][2]
    assert_tidy(host)


@pytest.mark.slow
def test_a_slow_check_runs_in_the_proof_and_not_on_new_tests_alone(make_host, tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "SLOW_CHECK", 0)
    host = make_host(feature("sum", evidence=[]), check=f"ls tests | grep -c sum >> {tmp_path}/runs; true", mode="off")
    tests = [write("tests/test_sum.py", unit_test("assert add(1, 2) == 3")), claim(evidence=["tests/test_sum.py"])]
    assert host.run([*tests, *solve()]).exit_code == 0 and (tmp_path / "runs").read_text().split() == ["0", "1"]
