"""Which commits built which feature, on the user's branch or waiting for it."""

from collections import defaultdict

from pawl.commands.export import Commit, history
from pawl.features.current import list_paths
from pawl.workspace.branch import Branch
from pawl.workspace.git import Repo


def feature_commits(repo: Repo, list_name: str) -> dict[str, list[Commit]]:
    """By feature, oldest first. Those that were reverted are left out, and so is bookkeeping."""
    branch, found = Branch(repo), defaultdict(list)
    if not (tips := list(filter(None, [branch.head(), *branch.waiting()[-1:]]))):
        return {}
    # Another kit in the repository can use the same ids, but its commits do not change this list.
    own = set(repo.git("--literal-pathspecs", "rev-list", *tips, "--", *list_paths(repo.root, list_name)).split())
    for commit in history(repo, [*tips, "--grep=^Feature: ", "--grep=^This reverts commit "]):
        if commit.hash in own and "Proof" in commit.trailers:
            found[commit.trailers["Feature"][0]].append(commit)
    return dict(found)
