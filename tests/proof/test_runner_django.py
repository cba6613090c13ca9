"""The real Django test runner, run through Suite."""

import subprocess

import pytest
from repos import put
from suites import run, tree

from pawl.workspace.packages.detection import detect_test

TESTS = """
from django.contrib.auth.models import User
from django.test import TestCase

class Users(TestCase):
    def test_a_wrong(self): self.assertEqual(User.objects.count(), 1)
    def test_saved(self): self.assertEqual(User.objects.create(username="a").pk, 1)

class Data(TestCase):
    @classmethod
    def setUpTestData(cls): raise OSError("no fixture")
    def test_query(self): pass
"""


def start(folder):
    folder.mkdir(exist_ok=True)
    subprocess.run(["django-admin", "startproject", "shop", "."], cwd=folder, check=True)
    put(folder, {"polls/__init__.py": "", "polls/tests.py": TESTS, "polls/test_later.py": "import not_written_yet\n"})


def test_every_test_gets_its_outcome_and_the_next_step_runs(tmp_path):
    start(tmp_path)
    before = tree(tmp_path)
    results = run(tmp_path, "./manage.py test --failfast --parallel 2 && touch next")
    assert results.outcomes == {
        "polls/tests.py::Users::test_saved": "passed",
        "polls/tests.py::Users::test_a_wrong": "failed",
        "polls/tests.py::Data::test_query": "failed",
        "polls/test_later.py": "failed",
    }, results.output
    assert "no fixture" in results.failures["polls/tests.py::Data::test_query"]
    assert tree(tmp_path) == before | {"next"}


@pytest.mark.slow
def test_the_detected_command_runs_a_site_in_a_subfolder_in_the_sandbox(tmp_path):
    start(tmp_path / "my site")
    put(tmp_path, {"requirements.txt": "django\n"})
    evidence = ["my site/polls/tests.py::Users::test_saved"]
    results = run(tmp_path, detect_test(tmp_path), evidence=evidence, sandbox="required")
    assert results.unmet(evidence) == {}
