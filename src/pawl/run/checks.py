"""What must hold before anything is spent. Each check raises a PawlError that names the fix."""

import os
from collections.abc import Sequence

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.proof import Proof, Survey
from pawl.features.results import split_id
from pawl.features.suite import NO_COMMAND
from pawl.run.drop_in import plan_files
from pawl.workspace.ignored import inside
from pawl.workspace.pip_added import remove_undeclared
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell

UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
OPEN = ("pending", "in_progress", "blocked")
# init.sh writes these where a project has none yet, and they belong in the repository.
LOCK_FILES = ("uv.lock", "poetry.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "Cargo.lock", "go.sum")


def git_state(repo: Repo) -> None:
    repo.git("rev-parse", "--git-dir")  # git's own words say best why it will not work here
    for mark, operation in UNDER_WAY.items():
        if (repo.git_dir / mark).exists():
            raise PawlError(f"A {operation} is in progress.", f"Finish it, or run `git {operation} --abort`.")


def identity(repo: Repo) -> None:
    if not repo.git("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT", check=False):
        fix = 'Run `git config user.name "Your Name"` and `git config user.email ADDRESS`.'
        raise PawlError("git has no identity to commit with.", fix)


def in_plan(paths: Sequence[str], proof: Proof) -> list[str]:
    """The kit, the list, the tests and specs that it names, and what init.sh regenerates."""
    named = [split_id(test)[0] for feature in proof.features for test in proof.tests(feature)]
    specs = [feature.spec for feature in proof.features if feature.spec]
    own = (*plan_files(proof.root, proof.settings), *named, *specs)
    plan = {os.path.normpath(path) + end for path in own for end in ("", "/")}
    return [
        path for path in paths if inside(path, plan) or os.path.basename(path) in LOCK_FILES or ".egg-info/" in path
    ]


def plan_changes(repo: Repo, proof: Proof, after: str = "") -> list[str]:
    """The uncommitted paths, all of which belong to the plan. Any other is the user's work, and stops the run."""
    changed, entries = repo.status()
    ignored = set(entries)
    if others := sorted(set(changed).difference(in_plan(changed, proof))):
        shown = ", ".join(others[:20]) + (f" and {len(others) - 20} more" if others[20:] else "")
        fix = "Add them to .gitignore, or commit them." if after else "Commit or stash them; they are untouched."
        raise PawlError(f"There are uncommitted changes{after}: {shown}", fix)
    if inside(listed := os.path.normpath(proof.settings["feature_list"]), ignored):
        raise PawlError(f"git ignores {listed}, so no progress could be committed.", "Take it out of .gitignore.")
    for path in [split_id(test)[0] for each in proof.features if each.status in OPEN for test in proof.tests(each)]:
        if inside(path, ignored) or f"{path}/" in ignored:
            raise PawlError(f"git ignores {path}, so a change to it would go unseen.", "Take it out of .gitignore.")
    return changed


def test_command(proof: Proof, todo: Sequence[Feature]) -> None:
    needs_tests = any(proof.tests(each) or (each.kind == "feature" and not each.check) for each in todo)
    if needs_tests and not proof.suite.commands and not any(each.kind == "setup" for each in todo):
        raise PawlError(NO_COMMAND, "In a new project, `pawl plan` adds a feature that sets the tests up.")


def set_up(shell: Shell, settings: Settings) -> None:
    """Run init.sh. It is the user's own and needs the network, so `shell` should not be sandboxed."""
    remove_undeclared(shell)
    if (script := shell.root / "init.sh").exists():
        done = shell.run("./init.sh" if os.access(script, os.X_OK) else "bash init.sh", settings["test_timeout"])
        if done.code:
            how = "timed out" if done.timed_out else f"exited with {done.code}"
            raise PawlError(f"init.sh {how}:\n{clip(done.output.strip(), 3000)}", "Run it yourself, and mend it.")


def set_up_copy(shell: Shell, settings: Settings) -> None:
    """Here init.sh may fail although it works for the user."""
    try:
        set_up(shell, settings)
    except PawlError as error:
        fix = "It ran in a new checkout, which has none of your ignored files. Make it work in a fresh clone."
        raise PawlError(error.problem, fix) from None


def report(survey: Survey, todo: Sequence[Feature]) -> None:
    if survey.problem and not any(each.kind == "setup" for each in todo):
        raise PawlError(survey.problem, "`pawl doctor` checks the set-up without spending anything.")
