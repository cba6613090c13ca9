"""This repository's own GitHub Actions workflow."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / ".github/workflows/test.yml"


@pytest.mark.slow
def test_actionlint_passes_the_workflow_and_would_notice_a_mistake():
    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True)

    assert shutil.which("actionlint"), "Run .ci/viewers."
    passed = lint(WORKFLOW.read_text())
    assert passed.returncode == 0, passed.stdout
    assert "macos-1x" in lint(WORKFLOW.read_text().replace("macos-15", "macos-1x")).stdout


def test_the_workflow_covers_both_systems_and_names_only_what_exists():
    job = yaml.safe_load(WORKFLOW.read_text())["jobs"]["test"]
    assert {name.partition("-")[0] for name in job["strategy"]["matrix"]["os"]} == {"ubuntu", "macos"}
    scripts = "\n".join(step.get("run", "") for step in job["steps"])
    assert {(ROOT / path).is_file() for path in re.findall(r"tests/\S+", scripts)} == {True}
    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    assert "test" in re.findall(r"make (\S+)", scripts)
    assert set(re.findall(r"make (\S+)", scripts)) <= set(targets)
