"""The real go test, run through Suite."""

import pytest
from host import claim, write
from suites import run, tree

pytestmark = pytest.mark.slow
GO = "go test ./..."
MODULE = {
    "go.mod": "module example.com/m\n\ngo 1.21\n",
    "calc/calc.go": "package calc\n\nfunc Two() int { return 2 }\n",
}


@pytest.fixture(autouse=True)
def shared_build_cache(clean_environment, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    monkeypatch.setenv("GOPROXY", "off")


def source(*imports, **tests):
    head = "package calc\n" + "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return head + "".join(f"func {name}(t *testing.T) {{ {body} }}\n" for name, body in tests.items())


def test_every_kind_of_test_gets_its_outcome_and_its_file(tmp_path):
    kinds = source(TestWrong='t.Fatal("a clue")', TestSkip="t.Skip()", TestParts='t.Run("a b", func(*testing.T) {})')
    files = {**MODULE, "calc/a_test.go": kinds, "top_test.go": source(TestOk="")}
    results = run(tmp_path, "go test -failfast ./...", files)
    assert results.outcomes == {
        "calc/a_test.go::TestWrong": "failed",
        "calc/a_test.go::TestSkip": "skipped",
        "calc/a_test.go::TestParts": "passed",
        "calc/a_test.go::TestParts/a_b": "passed",
        "top_test.go::TestOk": "passed",
    }
    assert "a clue" in results.failures["calc/a_test.go::TestWrong"]
    assert '"Action"' not in results.output
    assert tree(tmp_path) == set(files)


@pytest.mark.parametrize("command", [GO, "make test"])
def test_files_that_do_not_compile_are_red_and_do_not_stop_their_package(tmp_path, command):
    files = {
        **MODULE,
        "Makefile": "GO ?= go\ntest:\n\t$(GO) test ./...\n",
        "calc/a_test.go": source(TestThree="Three()"),
        "calc/b_test.go": source(TestTwo="Two()"),
        "calc/c_test.go": source("example.com/m/later", TestLater="later.Do()"),
    }
    root = tmp_path / "a project"
    whole = run(root, command, files)
    assert whole.outcomes == {
        "calc/a_test.go::TestThree": "failed",
        "calc/c_test.go": "failed",
        "calc/b_test.go::TestTwo": "passed",
    }
    alone = run(root, command, evidence=["calc/b_test.go::TestTwo"], leave_out=["calc/a_test.go"])
    assert alone.outcomes == {"calc/b_test.go::TestTwo": "passed"}
    red = run(root, command, evidence=["calc/a_test.go::TestThree"], leave_out=["calc"])
    assert red.problem is None
    assert "undefined: Three" in red.unmet(["calc/a_test.go::TestThree"])["calc/a_test.go::TestThree"]


def test_source_that_does_not_compile_is_red(tmp_path):
    files = {**MODULE, "calc/new.go": "package calc\nvar x int = nope\n", "calc/a_test.go": source(TestTwo="Two()")}
    results = run(tmp_path, GO, files, ["calc/a_test.go"])
    assert results.problem is None
    assert "undefined: nope" in results.unmet(["calc/a_test.go"])["calc/a_test.go"]


@pytest.mark.parametrize("stop", ["syscall.Exit(0)", "panic(syscall.EIO)"])
def test_a_crash_leaves_its_file_failed_and_is_left_out_if_it_is_another_features(tmp_path, stop):
    files = {**MODULE, "calc/a_test.go": source("syscall", TestFirst="", TestStop=stop, TestLast="")}
    assert list(run(tmp_path, GO, files).outcomes.values()) == ["passed", "failed", "failed"]
    spared = run(tmp_path, GO, leave_out=["calc/a_test.go::TestStop"])
    assert list(spared.unmet(["calc/a_test.go", "calc/a_test.go::TestLast"])) == ["calc/a_test.go"]


def test_a_main_that_runs_nothing_proves_nothing(tmp_path):
    files = {**MODULE, "calc/a_test.go": source(TestTwo="") + "func TestMain(m *testing.M) {}\n"}
    assert run(tmp_path, GO, files).outcomes == {"calc/a_test.go::TestTwo": "skipped"}


def test_a_module_in_a_subfolder_and_one_without_tests(tmp_path):
    files = {f"api/{name}": text for name, text in MODULE.items()}
    empty = run(tmp_path, "cd api && go test ./...", files)
    assert (empty.problem, empty.outcomes) == (None, {})
    results = run(
        tmp_path, "cd api && go test ./...", {"api/calc/a_test.go": source(TestTwo="")}, ["api/calc/a_test.go"]
    )
    assert results.outcomes == {"api/calc/a_test.go::TestTwo": "passed"}


def test_tests_in_one_file_compile_or_not_one_by_one(tmp_path):
    text = """package calc

import (
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	if !strings.HasPrefix(Words(), "a") {
		t.Fail()
	}
}

func TestTwo(t *testing.T) {
	Two()
}
"""
    many = {f"Test{number}": f"Missing{number}()" for number in range(12)}  # the compiler names ten errors at a time
    files = {**MODULE, "calc/a_test.go": text.replace("\n", "\r\n"), "calc/b_test.go": source(TestOk="", **many)}
    results = run(tmp_path, GO, files)
    assert results.unmet(["calc/a_test.go::TestTwo", "calc/b_test.go::TestOk"]) == {}
    assert list(results.outcomes.values()).count("failed") == 13
    assert "undefined: Words" in results.unmet(["calc/a_test.go"])["calc/a_test.go"]


def test_it_runs_in_the_sandbox(tmp_path):
    results = run(tmp_path, GO, {**MODULE, "calc/a_test.go": source(TestTwo="", TestNo="No()")}, sandbox="required")
    assert results.outcomes == {"calc/a_test.go::TestTwo": "passed", "calc/a_test.go::TestNo": "failed"}, results.output


def test_a_file_of_benchmarks_that_the_model_names_does_not_become_evidence(make_host):
    project = {**MODULE, "calc/two_test.go": source(TestTwo="Two()")}
    host = make_host({"id": "three", "description": "Add Three."}, files=project, test=GO)
    bench = 'package calc\nimport "testing"\nfunc BenchmarkThree(b *testing.B) { Three() }\n'
    files = {"calc/bench_test.go": bench, "calc/three_test.go": source(TestThree="Three()")}
    tests = [*(write(*each) for each in files.items()), claim(evidence=list(files))]
    host.run([*tests, write("calc/three.go", "package calc\n\nfunc Three() {}\n"), claim()])
    assert "\nEvidence: calc/three_test.go\n" in host.git("log", "-1", "--format=%B")
