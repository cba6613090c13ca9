"""Commands that write JUnit XML."""

import pytest
from suites import run

REPORT = """<?xml version="1.0" encoding="{encoding}"?>
<testsuites><testsuite name="all">
  <testcase file="spec/a_spec.rb" classname="spec.a_spec" name="adds é"/>
  <testcase classname="app.CalcTest" name="wrong"><failure message="a clue">trace</failure></testcase>
  <testsuite><testcase classname="Loose" name="later"><skipped/></testcase></testsuite>
</testsuite><testcase classname="test" name="in no suite"><error/></testcase></testsuites>
"""
PASSING = '<testsuite><testcase file="a_test.sh" name="ok"/></testsuite>'


@pytest.mark.parametrize(
    ("command", "encoding", "before", "line_end"),
    [
        ("cp made.xml {junit}", "UTF-8", "\ufeff", "\r\n"),
        ('cp made.xml "$PAWL_JUNIT"', "UTF-16", "", "\n"),
        ('mkdir "{junit}" && cp made.xml {junit}/one.xml', "ISO-8859-1", "\n", "\n"),
    ],
)
def test_a_report_is_read_however_it_is_saved(tmp_path, command, encoding, before, line_end):
    report = (before + REPORT.format(encoding=encoding)).replace("\n", line_end).encode(encoding)
    results = run(tmp_path, command, {"made.xml": report, "src/test/java/app/CalcTest.java": ""})
    assert results.outcomes == {
        "spec/a_spec.rb::adds é": "passed",
        "src/test/java/app/CalcTest.java::wrong": "failed",
        "Loose::later": "skipped",
        "test::in no suite": "failed",
    }
    assert "a clue" in results.summary()


def test_a_real_reporter_gets_the_files_as_text(tmp_path):
    name = "-x/test_$(touch hit).py"
    files = {name: "class TestA:\n    def test_ok(self): pass\n", "test_b.py": "def test_other(): pass\n"}
    results = run(tmp_path, "pytest --junitxml {junit} {tests}", files, [name])
    assert results.outcomes == {f"{name}::TestA::test_ok": "passed"}
    assert not (tmp_path / "hit").exists()


def test_a_file_is_not_passing_when_the_command_fails_without_saying_why(tmp_path):
    results = run(tmp_path, "cp made.xml {junit}; exit 3", {"made.xml": PASSING})
    assert "exit code 3" in results.unmet(["a_test.sh"])["a_test.sh"]


@pytest.mark.parametrize("command", ["true {junit}", "echo '<testsuite><testc' > {junit}"])
def test_no_report_or_half_a_report_is_a_problem_that_names_the_fix(tmp_path, command):
    results = run(tmp_path, command)
    assert "JUnit XML" in results.problem
    assert results.unmet(["a_test.sh"]) == {"a_test.sh": results.problem}
