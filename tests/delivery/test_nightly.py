"""The GitHub Actions recipe passes actionlint, and its own scripts take a run as far as a pull request."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from host import ADD, solve, write
from repos import git
from teams import Team

from pawl.testing import call

pytestmark = pytest.mark.slow
RECIPE = Path(__file__).parents[2] / "examples/nightly.yml"


def test_actionlint_passes_the_recipe_and_would_notice_a_mistake():
    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True)

    assert shutil.which("actionlint") and shutil.which("shellcheck"), "Run .ci/viewers."
    recipe = RECIPE.read_text()
    assert (passed := lint(recipe)).returncode == 0, passed.stdout
    assert "wrok" in lint(recipe.replace("steps.work.", "steps.wrok.")).stdout
    assert "SC2086" in lint(recipe.replace('"$RUNNER_TEMP/pawl/report.html"', "$RUNNER_TEMP/a")).stdout


def night(team, temp):
    """Run the steps that follow the installation, as the runner would."""
    recipe = yaml.safe_load(RECIPE.read_text())
    env = {**os.environ, **{name: str(value) for name, value in recipe["env"].items()}, **team.hosted.env}
    env |= {"GITHUB_SHA": team.fetch("main"), "GITHUB_STEP_SUMMARY": str(temp / "summary"), "RUNNER_TEMP": str(temp)}
    team.clone()
    for step in recipe["jobs"]["build"]["steps"][2:]:
        subprocess.run(["bash", "-e", "-c", step.get("run", "")], cwd=team.host.root, env=env, check=True)


@pytest.mark.parametrize("hosted", ["github"], indirect=True)
def test_a_night_with_a_blocked_feature_opens_a_pull_request_and_loses_no_work(make_host, hosted, tmp_path):
    team = Team(make_host, hosted, "add", "negate")
    team.host.script([*solve(), write("half.py", "x = 1\n"), call("give_up", reason="Too hard.")])
    night(team, tmp_path)
    assert team.request("add").state == "open" and "**Blocked:** `negate`" in (tmp_path / "summary").read_text()
    night(team, tmp_path / "with nothing to do")
    git(team.host.root, "fetch", str(tmp_path / "pawl/saved.bundle"), "refs/pawl/*:refs/pawl/*")
    assert team.host.cli("apply", "negate").exit_code == 0 and team.host.read("half.py")


@pytest.mark.parametrize("hosted", ["github"], indirect=True)
def test_commits_that_stay_on_the_runners_branch_are_in_the_bundle(make_host, hosted, tmp_path):
    team = Team(make_host, hosted, "add")
    team.host.configure(deliver="branch")
    hosted.push(team.home, "HEAD:main")
    team.host.script(solve())
    night(team, tmp_path)
    git(team.home, "fetch", str(tmp_path / "pawl/saved.bundle"), "main:night")
    assert git(team.home, "show", "night:sums.py") == ADD
