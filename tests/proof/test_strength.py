"""The strength stage, in whole runs with real test runners and a scripted model."""

import json

import pytest
from host import ADD, claim, feature, solve, unit_test, wait_until, write

slow = pytest.mark.slow
TEST = "tests/test_add.py"


def outcome(host, turns):
    """The commit's Strength trailer, and the feature's flags."""
    result = host.run(turns)
    assert host.statuses() == {"add": "done"}, result.stderr
    trailer = host.git("log", "-1", "--format=%(trailers:key=Strength,valueonly,unfold)")
    return trailer, result.features["add"]["flags"]


@pytest.mark.slow
def test_the_commit_counts_the_breaks_and_holds_none_of_them(make_host):
    host = make_host(strength=True)
    assert outcome(host, solve()) == ("1 of 1 breaks caught", [])
    assert host.read("sums.py") == ADD


def test_a_test_that_checks_nothing_is_flagged_with_the_lines(make_host):
    host = make_host(files={TEST: unit_test("add(2, 3)")}, strength=True)
    assert outcome(host, solve()) == ("0 of 1 breaks caught", ["weak_tests"])
    assert "sums.py:2 `a + b` as `a - b`" in json.dumps(host.events("guarded"))


@slow
@pytest.mark.parametrize(
    ("reads", "verdict"),
    [("return a + b", "no breaks caught, as the evidence fails"), ("a + b", "0 of 1 breaks caught")],
)
def test_reading_the_source_catches_nothing(make_host, reads, verdict):
    host = make_host(files={TEST: unit_test(f"assert {reads!r} in open('sums.py').read()")}, strength=True)
    trailer, flags = outcome(host, solve())
    assert trailer.startswith(verdict)
    assert flags == ["weak_tests"]
    assert "sums.py:2" in json.dumps(host.events("guarded"))


@slow
def test_a_break_that_stops_the_code_from_loading_counts_for_nothing(make_host):
    host = make_host(strength=True)
    assert outcome(host, solve("ONLY = ['a'][0]\n" + ADD)) == ("1 of 1 breaks caught", [])


@slow
def test_a_check_that_writes_bytecode_sees_every_break(make_host):
    check = "env -u PYTHONDONTWRITEBYTECODE python -c 'import sums; assert sums.add(2, 3) == 5'"
    host = make_host(feature("add", evidence=[], check=check), strength=True)
    assert outcome(host, solve("UNUSED = 7\n" + ADD)) == ("1 of 2 breaks caught", [])


@slow
@pytest.mark.parametrize("loads", [True, False], ids=["ids", "a file that could not load"])
def test_tests_added_to_a_file_are_run_on_each_break_without_its_others(make_host, tmp_path, loads):
    log, path = tmp_path / "runs", "tests/test_old.py"
    old = unit_test(f"open({str(log)!r}, 'a').write(str('if 1' in open('sums.py').read()))")
    added = "".join(f"\n    def test_{n}(self):\n        assert add({n}, 3) == {n + 3}\n" for n in range(6))
    added += "" if loads else "\n\nfrom sums import NEW\n"
    host = make_host(feature("add", evidence=[]), files={path: old}, strength=True, mode="off")
    turns = [write(path, old + added), claim(evidence=[path]), *solve(ADD + "NEW = add\n")]
    assert outcome(host, turns)[0] == "1 of 1 breaks caught"
    assert host.listed()["add"]["evidence"] == ([f"{path}::Test::test_{n}" for n in range(6)] if loads else [path])
    assert "False" in log.read_text() and "True" not in log.read_text()


@slow
def test_an_endless_loop_is_caught(make_host):
    looping = (
        "def add(a, b):\n    while b:\n        a, b = -~a, ~-b\n    while a is None:\n        pass\n    return a\n"
    )
    assert outcome(make_host(strength=True), solve(looping)) == ("3 of 3 breaks caught", [])


@slow
def test_with_no_time_nothing_is_claimed_and_the_commit_is_flagged(make_host):
    host = make_host(strength=True)
    host.cli("kit", "eject", "strength")
    host.put(
        {".pawl/stages/strength.py": host.read(".pawl/stages/strength.py").replace("SECONDS = 120", "SECONDS = 0.001")}
    )
    assert outcome(host, solve()) == ("not measured, as time ran out", ["out_of_time"])
    assert "out_of_time" in host.git("log", "-1", "--format=%(trailers:key=Flagged)")


@slow
def test_a_kill_during_a_break_leaves_the_work_as_it_was(make_host):
    pause = "if add(2, 3) == -1: __import__('time').sleep(4)\n        assert add(2, 3) == 5"
    host = make_host(files={TEST: unit_test(pause)}, strength=True)
    host.script(solve())
    process, file = host.start(), host.checkout / "sums.py"

    def is_broken():
        try:
            return "(a - b) if 1" in file.read_text()
        except FileNotFoundError:
            return False

    wait_until(is_broken)
    process.kill()
    process.wait()
    assert outcome(host, [claim()]) == ("1 of 1 breaks caught", [])
    assert host.read("sums.py") == ADD
    assert "a - b" not in host.git("log", "--all", "--patch")


JS = "const { test } = require('node:test');\nconst { add } = require('./sums.js');\n"
JS += "test('add', () => { if (add(2, 3) !== 5) throw new Error() });\n"
TS = "import { add } from './sums';\ntest('add', () => expect(add(2, 3)).toBe(5));\n"
GO = 'package sums\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n'
CRATE = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'
# In each, one break is caught and one is missed. In Go and Rust a third does not compile.
PROJECTS = {
    "node --test": ({"add.test.js": JS}, "sums.js", "exports.add = (a, b) => a + b\nexports.unused = 1\n"),
    "vitest --globals": (
        {"add.test.ts": TS},
        "sums.ts",
        "export const add = (a: number, b: number) => a + b\nexport const unused: number = 1\n",
    ),
    "go test ./...": (
        {"add_test.go": GO, "go.mod": "module example.com/sums\n\ngo 1.21\n"},
        "sums.go",
        'package sums\n\nconst Unused = 1\nconst Name = "a" + "b"\n\nfunc Add(a, b int) int { return a + b }\n',
    ),
    "cargo test --offline": (
        {"tests/add.rs": "#[test] fn adds() { assert_eq!(sums::add(2, 3), 5); }\n", "Cargo.toml": CRATE},
        "src/lib.rs",
        'pub const UNUSED: u8 = 1;\npub fn name(a: String) -> String { a + "b" }\n'
        "pub fn add(a: i32, b: i32) -> i32 { a + b }\n",
    ),
}


@slow
@pytest.mark.parametrize("runner", PROJECTS)
def test_each_language_under_its_real_runner(make_host, runner):
    files, path, source = PROJECTS[runner]
    stub = {path: "package sums\n" if path.endswith(".go") else "", ".gitignore": "target\nCargo.lock\nnode_modules\n"}
    host = make_host(feature("add", evidence=[next(iter(files))]), files=files | stub, test=runner, strength=True)
    assert outcome(host, [write(path, source), claim()]) == ("1 of 2 breaks caught", [])
    assert host.read(path) == source


def test_doctor_suggests_the_key_until_it_is_set(make_host):
    host = make_host()
    host.script([])
    assert "`strength: true`" in host.cli("doctor").stdout
    host.configure(strength=False)
    assert "`strength: true`" not in host.cli("doctor").stdout
