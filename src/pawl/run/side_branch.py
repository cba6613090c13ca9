"""`--worktree`: the run works on a branch of its own, while the user goes on editing their tree."""

import shutil

from pawl.core.errors import PawlError
from pawl.core.text import clip
from pawl.run import checks
from pawl.run.project import Project
from pawl.workspace.repo import Repo
from pawl.workspace.worktrees import Worktrees

BRANCH = "pawl/work"


def check_out(home: Project) -> Repo:
    """The branch goes on from where it is until it has been merged; then it starts again from HEAD and today's plan."""
    repo, worktrees = home.repo, Worktrees(home.repo)
    if not repo.resolve("HEAD"):
        raise PawlError("--worktree needs a commit to start from.", "Make one, or leave out --worktree.")
    if repo.branch() == f"refs/heads/{BRANCH}":
        raise PawlError(f"You are on {BRANCH}, where --worktree works.", "Switch branches, or leave out --worktree.")
    if repo.resolve(f"refs/heads/{BRANCH}") and repo.git("rev-list", "-1", f"HEAD..refs/heads/{BRANCH}"):
        return worktrees.add("branch", BRANCH)
    side = worktrees.add("branch", "-B", BRANCH, "HEAD")
    for path in checks.in_plan(repo.status()[0], home.proof()):
        (side.root / path).unlink(missing_ok=True)
        if (repo.root / path).exists():
            (side.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repo.root / path, side.root / path, follow_symlinks=False)
    return side


def notice(home: Project, side: Project) -> str:
    there = {feature.id for feature in side.features.features}
    text = f"Working on the branch {BRANCH}. Merge it when you like what you see."
    if missing := [feature.id for feature in home.features.features if feature.id not in there]:
        text += f" Until then it keeps to its own list, which lacks {clip(', '.join(missing), 400)}."
    return text
