"""The GitHub Actions recipe passes actionlint, and its own scripts take a run as far as a pull request."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from host import feature, solve, write
from repos import git, put

from pawl.testing import call

pytestmark = pytest.mark.slow
RECIPE = Path(__file__).parents[2] / "examples/nightly.yml"
STAND_IN = '#!/bin/sh\necho "$@" >>"$RUNNER_TEMP/gh-calls"\n'  # for gh, since GitHub is out of reach


def test_actionlint_passes_the_recipe_and_would_notice_a_mistake():
    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True)

    assert shutil.which("actionlint") and shutil.which("shellcheck"), "Run .ci/viewers."
    recipe = RECIPE.read_text()
    assert (passed := lint(recipe)).returncode == 0, passed.stdout
    assert "wrok" in lint(recipe.replace("steps.work.", "steps.wrok.")).stdout
    assert "SC2086" in lint(recipe.replace('"$RUNNER_TEMP/pawl/report.html"', "$RUNNER_TEMP/a")).stdout


def night(host, temp):
    """Run the steps that follow the installation, as the runner would. Returns the calls of gh."""
    recipe = yaml.safe_load(RECIPE.read_text())
    put(temp, {"bin/gh": STAND_IN, "gh-calls": ""})
    git(temp, "init", "-q", "--bare", "origin")
    host.git("remote", "add", "origin", str(temp / "origin"))
    env = {**os.environ, **{name: str(value) for name, value in recipe["env"].items()}, "RUNNER_TEMP": str(temp)}
    env |= {"GITHUB_SHA": host.git("rev-parse", "HEAD"), "GITHUB_REF_NAME": "main"}
    env |= {"GITHUB_STEP_SUMMARY": str(temp / "summary"), "PATH": f"{temp}/bin:{env['PATH']}"}
    for step in recipe["jobs"]["build"]["steps"][2:]:
        subprocess.run(["bash", "-e", "-c", step.get("run", "")], cwd=host.root, env=env, check=True)
    return (temp / "gh-calls").read_text()


def test_a_night_with_a_blocked_feature_ends_in_a_pull_request_and_loses_no_work(make_host, tmp_path):
    host = make_host("add", "negate")
    host.script([*solve(), write("half.py", "x = 1\n"), call("give_up", reason="Too hard.")])
    assert "pr create --base main --head pawl/nightly" in night(host, tmp_path)
    assert "Write add" in git(tmp_path / "origin", "log", "--format=%s", "pawl/nightly")
    assert "**Blocked:** `negate`" in (tmp_path / "summary").read_text()
    assert "1 thing needs you" in " ".join((tmp_path / "pawl/report.html").read_text().split())
    git(tmp_path, "clone", "-q", "--branch=pawl/nightly", "origin", "mine")
    git(tmp_path / "mine", "fetch", "../pawl/saved.bundle", "refs/pawl/*:refs/pawl/*")
    assert host.cli("apply", "negate", cwd=tmp_path / "mine").exit_code == 0 and (tmp_path / "mine/half.py").exists()


def test_a_night_with_nothing_to_do_succeeds_and_opens_nothing(make_host, tmp_path):
    assert night(make_host(feature("add", status="done")), tmp_path) == ""
