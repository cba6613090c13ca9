"""The real cargo test, run through Suite."""

import pytest
from suites import run

pytestmark = pytest.mark.slow
CARGO = "cargo test --offline"
CRATE = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": ""}
GOOD = "#[test] fn ok() {}\n"
LIBRARY = """
/// ```
/// assert_eq!(calc::two(), 2);
/// ```
pub fn two() -> i32 { 2 }
mod parts;
#[cfg(test)] mod tests {
    #[test] fn wrong() { panic!("a clue") }
    #[test] #[ignore = "later"] fn skip() {}
    #[test] #[should_panic] fn panics() { panic!() }
}
"""


def test_every_kind_of_test_gets_its_outcome_and_its_file(tmp_path):
    noisy = '#[test] fn noisy() { std::process::Command::new("echo").arg("hi").status().unwrap(); }\n'
    files = {
        **CRATE,
        "src/lib.rs": LIBRARY,
        "src/parts.rs": f"#[cfg(test)] mod tests {{ {GOOD} }}",
        "tests/a.rs": noisy,
    }
    results = run(tmp_path, f"{CARGO} -q -- --nocapture --test-threads=1", files)
    assert results.outcomes == {
        "src/lib.rs::tests::wrong": "failed",
        "src/lib.rs::tests::skip": "skipped",
        "src/lib.rs::tests::panics": "passed",
        "src/lib.rs::two (doc)": "passed",
        "src/parts.rs::tests::ok": "passed",
        "tests/a.rs::noisy": "passed",
    }
    assert "a clue" in results.failures["src/lib.rs::tests::wrong"]
    assert not (tmp_path / "target").exists()


def test_a_test_that_does_not_compile_is_red_stops_no_other_and_is_built_again_next_time(tmp_path):
    root = tmp_path / "a project"
    files = {**CRATE, "target/.keep": "", "tests/a.rs": "#[test] fn three() { calc::three(); }", "tests/b.rs": GOOD}
    expected = {"tests/a.rs": "failed", "tests/b.rs::ok": "passed"}
    assert run(root, CARGO, files).outcomes == expected
    assert run(root, CARGO).outcomes == expected
    assert run(root, CARGO, evidence=["tests/b.rs"], leave_out=["tests/a.rs"]).outcomes == {"tests/b.rs::ok": "passed"}
    assert "three" in run(root, CARGO, evidence=["tests/a.rs"]).unmet(["tests/a.rs::three"])["tests/a.rs::three"]
    mended = run(root, CARGO, {"src/lib.rs": "pub fn three() {}"}, ["tests/a.rs"])
    assert mended.outcomes == {"tests/a.rs::three": "passed"}


def test_a_library_that_does_not_compile_is_red(tmp_path):
    results = run(tmp_path, CARGO, {**CRATE, "src/lib.rs": "pub fn f() { nope() }", "tests/a.rs": GOOD}, ["tests/a.rs"])
    assert results.problem is None
    assert "nope" in results.unmet(["tests/a.rs"])["tests/a.rs"]


@pytest.mark.parametrize("flags", ["-- --test-threads=1", "ok"])
def test_a_file_that_exits_half_way_or_is_filtered_is_not_passing(tmp_path, flags):
    files = {**CRATE, "tests/a.rs": GOOD + "#[test] fn stop() { std::process::exit(0) }"}
    results = run(tmp_path, f"{CARGO} {flags}", files)
    assert list(results.unmet(["tests/a.rs", "tests/a.rs::ok"])) == ["tests/a.rs"]


def test_a_workspace_through_make(tmp_path):
    files = {
        "Makefile": f"test:\n\t{CARGO} --workspace\n",
        "Cargo.toml": '[workspace]\nmembers = ["calc"]\n',
        **{f"calc/{name}": text for name, text in CRATE.items()},
        "calc/tests/a.rs": GOOD,
        "calc/tests/b.rs": "nonsense",
    }
    assert run(tmp_path, "make test", files, ["calc/tests/a.rs"]).outcomes == {"calc/tests/a.rs::ok": "passed"}


def test_it_runs_in_the_sandbox(tmp_path):
    results = run(tmp_path, CARGO, {**CRATE, "tests/a.rs": GOOD, "tests/b.rs": "nonsense"}, sandbox="required")
    assert results.outcomes == {"tests/a.rs::ok": "passed", "tests/b.rs": "failed"}, results.output
