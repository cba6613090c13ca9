"""`--worktree`: the run works on a branch of its own, while the user goes on editing their tree."""

import shutil

from pawl.run import checks
from pawl.run.project import Project
from pawl.workspace.repo import Repo
from pawl.workspace.worktrees import Worktrees

BRANCH = "pawl/work"


def check_out(home: Project) -> Repo:
    """The branch goes on from where it is until it has been merged; then it starts again from HEAD and today's plan."""
    repo, worktrees = home.repo, Worktrees(home.repo)
    if repo.resolve(f"refs/heads/{BRANCH}") and repo.git("rev-list", "-1", f"HEAD..refs/heads/{BRANCH}"):
        return worktrees.add("branch", BRANCH)
    side = worktrees.add("branch", "-B", BRANCH, "HEAD")
    for path in checks.in_plan(repo.status()[0], home.proof()):
        (side.root / path).unlink(missing_ok=True)
        if (repo.root / path).exists():
            (side.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repo.root / path, side.root / path, follow_symlinks=False)
    return side
