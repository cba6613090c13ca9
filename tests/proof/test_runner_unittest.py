"""The real unittest, run through Suite."""

from suites import run, tree

KINDS = """
import unittest

class Kinds(unittest.TestCase):
    def test_a_wrong(self): self.assertEqual(1, 2)
    def test_ok(self): pass
    @unittest.skip("later")
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.expectedFailure
    def test_unexpected(self): pass
    def test_parts(self):
        for number in (1, 2):
            with self.subTest(number): self.assertEqual(number, 2)

class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_query(self): pass
"""
EXITS = """
import os, unittest

class Exits(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): os._exit(0)
    def test_c(self): pass
"""


def test_every_kind_of_test_gets_its_outcome_despite_broken_files_and_failfast(tmp_path):
    files = {"tests/test_a.py": "import not_written_yet\n", "tests/test_b.py": KINDS}
    results = run(tmp_path, "python -m unittest discover -f -s tests", files)
    assert {test.removeprefix("tests/test_b.py::"): outcome for test, outcome in results.outcomes.items()} == {
        "Kinds::test_ok": "passed",
        **dict.fromkeys(
            ["tests/test_a.py", "Kinds::test_a_wrong", "Kinds::test_parts", "Fixture::test_query"], "failed"
        ),
        **dict.fromkeys(["Kinds::test_skip", "Kinds::test_expected", "Kinds::test_unexpected"], "skipped"),
    }
    assert "no database" in results.failures["tests/test_b.py::Fixture::test_query"]
    assert "not_written_yet" in results.failures["tests/test_a.py"]
    assert tree(tmp_path) == set(files)


def test_evidence_runs_alone_and_an_early_exit_leaves_its_file_failed(tmp_path):
    files = {"tests/__init__.py": "", "tests/test_a.py": EXITS, "tests/test_b.py": KINDS}
    alone = run(tmp_path, "python -m unittest", files, ["tests/test_b.py::Kinds::test_ok"])
    assert alone.unmet(["tests/test_b.py::Kinds::test_ok"]) == {}
    stopped = run(tmp_path, "python -m unittest", evidence=["tests/test_a.py"])
    assert list(stopped.outcomes.values()) == ["passed", "failed", "failed"]
