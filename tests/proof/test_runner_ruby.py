"""The real minitest and RSpec, through Bundler and rake."""

import pytest
from repos import put
from suites import run

from pawl.workspace.packages.detection import detect_test

pytestmark = pytest.mark.slow
MINITEST = """require "minitest/autorun"
class Calc%s < Minitest::Test
  def test_wrong = assert_equal("a clue", 2)
  def test_ok = pass
  def test_later = skip
end
"""
RSPEC = """RSpec.describe "Calc%s" do
  it("test_wrong") { expect("a clue").to eq 2 }
  it("test_ok") {}
  xit("test_later") {}
end
"""
GEMFILE = {"Gemfile": 'gem "minitest"\ngem "rake"\ngem "rspec"\n'}


@pytest.mark.parametrize(
    ("kind", "body", "settings"),
    [
        (
            "test",
            MINITEST,
            {"Rakefile": 'require "rake/testtask"\nRake::TestTask.new { _1.pattern = "test/*_test.rb" }'},
        ),
        ("test", MINITEST, {}),
        ("spec", RSPEC, {".rspec": "--fail-fast"}),
    ],
    ids=["rake", "minitest", "rspec"],
)
def test_every_kind_of_test_gets_its_outcome_despite_broken_files(tmp_path, kind, body, settings):
    a, b, c, d = (f"{kind}/{name}_{kind}.rb" for name in "abcd")
    put(root := tmp_path / "a project", GEMFILE | settings)
    put(root, {a: 'require "not_yet"', b: body % "B", c: body % "C", d: "def broken("})
    kinds = {"test_wrong": "failed", "test_ok": "passed", "test_later": "skipped"}
    results = run(root, detect_test(root), sandbox="required")
    expected = {
        f"{file}::{group}::{name}": kinds[name] for file, group in ((b, "CalcB"), (c, "CalcC")) for name in kinds
    }
    assert results.outcomes == {a: "failed", d: "failed", **expected}, results.output
    assert "not_yet" in results.failures[a] and "a clue" in results.failures[f"{b}::CalcB::test_wrong"]

    alone = run(root, detect_test(root), evidence=[evidence := f"{c}::CalcC::test_ok"], sandbox="required")
    assert not alone.unmet([evidence]) and "CalcB" not in alone.output, alone.output


def test_a_test_that_ends_the_process_does_not_pass(tmp_path):
    files = {"test/a_test.rb": (MINITEST % "").replace("= pass", "= exit!(0)")}
    assert run(tmp_path, "ruby test/a_test.rb", files).outcomes["test/a_test.rb::Calc::test_ok"] == "failed"
