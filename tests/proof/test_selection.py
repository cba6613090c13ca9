"""Evidence named by id, under the real runners. Maven's and Gradle's are in test_runner_jvm.py."""

import json
import shutil
from pathlib import Path

import pytest
from suites import run

from pawl.proof.runners.selection import named_tests

ODD = """-it's "a" (b|c* [d] $(touch hit) \\ é::f"""
MARK = "require('fs').writeFileSync('ran', '')"
PYTEST = """import pytest
class TestGroup:
    @pytest.mark.parametrize("n", [1, 2], ids=["a (b|c* 'd'::e", "other"])
    def test_ok(self, n): n == 1 or open("ran", "w").close()
def test_wrong(): assert False
def test_neighbour(): open("ran", "w").close()
"""
UNITTEST = """import unittest
class Group(unittest.TestCase):
    def test_ok(self): pass
    def test_wrong(self): self.fail()
    def test_ok_neighbour(self): open("ran", "w").close()
"""
GROUPED = f"""describe('group', () => {{ it({json.dumps(ODD)}, () => {{}}); it('neighbour', () => {{ {MARK}; }}); }});
it('wrong', () => {{ throw new Error(); }});
"""
FLAT = f"""test({json.dumps(ODD)}, (t) => {{ t.pass(); t.end?.(); }});
test('neighbour', (t) => {{ {MARK}; t.pass(); t.end?.(); }}); test('wrong', () => missing());
"""
GO = """package m
import ("os"; "testing")
func TestOk(t *testing.T) { t.Run("a (b", func(*testing.T) {}) }
func TestWrong(t *testing.T) { t.Fail() }
func TestOkNeighbour(t *testing.T) { os.WriteFile("ran", nil, 0o600) }
"""
RUST = """mod group { #[test] fn ok() {} }
#[test] fn wrong() { panic!() }
#[test] fn neighbour() { std::fs::write("ran", "").unwrap() }
"""
MINITEST = f"""require "minitest/autorun"
describe "group" do
  it(%q~{ODD}~) {{ pass }}
  it("wrong") {{ flunk }}
  it("neighbour") {{ File.write("ran", "") }}
end
"""
RSPEC = MINITEST.partition("\n")[2].replace("pass", "").replace("flunk", "raise")
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(calc NONE)
enable_testing()
add_test(NAME "a (b|c*" COMMAND true)
add_test(NAME wrong COMMAND false)
add_test(NAME neighbour COMMAND touch ../ran)
"""
MANIFESTS = {
    "package.json": "{}",
    "go.mod": "module example.com/m\n\ngo 1.21\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n',
    "src/lib.rs": "",
}
JS, IN_GROUP = "test/a.test.js", f"group::{ODD}"
# The command, the file and its text, a test that passes and one that fails.
RUNNERS = {
    "pytest": ("pytest", "test_a.py", PYTEST, "TestGroup::test_ok[a (b|c* 'd'::e]", "test_wrong"),
    "unittest": ("python -m unittest", "test_a.py", UNITTEST, "Group::test_ok", "Group::test_wrong"),
    "jest": ("jest", JS, GROUPED, IN_GROUP, "wrong"),
    "vitest": ("vitest --globals", JS, GROUPED, IN_GROUP, "wrong"),
    "mocha": ("mocha", JS, GROUPED, IN_GROUP, "wrong"),
    "node": ("node --test", JS, "const { describe, it } = require('node:test');\n" + GROUPED, IN_GROUP, "wrong"),
    "bun": ("bun test", JS, "const { describe, it } = require('bun:test');\n" + GROUPED, IN_GROUP, "wrong"),
    "ava": ("ava", JS, "const test = require('ava').default ?? require('ava');\n" + FLAT, ODD, "wrong"),
    "tape": ("tape test/*.js", JS, "const test = require('tape');\n" + FLAT, ODD, "wrong"),
    "go": ("go test ./...", "a_test.go", GO, "TestOk/a_(b", "TestWrong"),
    "cargo": ("cargo test --offline", "tests/a.rs", RUST, "group::ok", "wrong"),
    "minitest": ("ruby test/a_test.rb", "test/a_test.rb", MINITEST, IN_GROUP, "group::wrong"),
    "rspec": ("rspec", "spec/a_spec.rb", RSPEC, IN_GROUP, "group::wrong"),
    "ctest": ("cmake -B build && ctest --test-dir build", "CMakeLists.txt", CMAKE, "a (b|c*", "wrong"),
}


@pytest.mark.parametrize(
    "runner", [name if name == "unittest" else pytest.param(name, marks=pytest.mark.slow) for name in RUNNERS]
)
def test_named_tests_run_alone_and_a_missing_one_hides_no_other(tmp_path, tmp_path_factory, monkeypatch, runner):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    command, file, text, *names = RUNNERS[runner]
    if runner in ("ava", "tape"):
        (tmp_path / "node_modules").mkdir()
        (tmp_path / "node_modules" / runner).symlink_to(Path(shutil.which(runner)).resolve().parents[1])
    good, bad, gone = (f"{file}::{name}" for name in (*names, "gone"))
    results = run(tmp_path, command, {**MANIFESTS, file: text}, [good, bad])
    assert (results.outcomes.get(good), list(results.failures)) == ("passed", [bad]), results.output
    assert not (tmp_path / "ran").exists() and not (tmp_path / "hit").exists()

    unmet = run(tmp_path, command, evidence=[gone, good]).unmet([gone, good])
    assert list(unmet) == [gone] and "is not in the test report. That file has" in unmet[gone]
    assert (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_whole_file_beside_an_id_is_run_whole_under_a_filter_for_all_files(tmp_path):
    files = {"package.json": "{}", JS: GROUPED, "b.test.js": "it('other', () => {});"}
    results = run(tmp_path, "jest", files, [f"{JS}::wrong", "b.test.js"])
    assert results.outcomes == {f"{JS}::wrong": "failed", "b.test.js::other": "passed"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_subtest_that_the_filter_cannot_reach_is_found_in_its_file(tmp_path):
    files = {JS: "require('node:test')('outer', (t) => t.test('inner', () => {}));"}
    assert run(tmp_path, "node --test", files, [test := f"{JS}::outer::inner"]).unmet([test]) == {}


def test_an_id_does_not_narrow_a_file_or_folder_that_is_evidence_too():
    evidence = ["a/x.py::one", "a", "b/x.py::one", "./b/x.py", "./c/x.py::one"]
    assert named_tests(evidence, ["a", "a/x.py", "b/x.py", "c/x.py"]) == ["./c/x.py::one"]
