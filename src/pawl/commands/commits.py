"""Reading Pawl's commits back: their trailers, and which of them built which feature."""

import re
from collections import defaultdict
from typing import NamedTuple

from pawl.features.current import list_paths
from pawl.runner.following import AUTHOR
from pawl.runner.messages import FOLD
from pawl.workspace.branch import Branch
from pawl.workspace.git import Repo

KEYS = (
    "Feature|Evidence|Evidence-By|Check|Proof|Stages|Strength|Flagged|Reason|Test-Change"
    "|Rejected|Reverted|Note|Question|Answer"
)
TRAILER = re.compile(rf"(?m)^({KEYS}): (.*(?:{FOLD}.*)*)\n?")


class Commit(NamedTuple):
    hash: str
    author: dict[str, str]
    message: str  # without Pawl's trailers
    trailers: dict[str, list[str]]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def history(repo: Repo, revisions: list[str]) -> list[Commit]:
    """Oldest first, without merges, and without any commit that a later one reverts."""
    options = ("--reverse", "--topo-order", "--no-merges", "--format=%H%n%an%n%ae%n%aI%n%B")
    kept: dict[str, Commit] = {}
    for entry in repo.paths("log", *options, *revisions, "--"):
        hash, *author, message = entry.split("\n", 4)
        reverts = re.search(r"(?m)^This reverts commit (\w+)", message)
        if not (reverts and kept.pop(reverts[1], None)):
            kept[hash] = Commit(hash, dict(zip(AUTHOR, author, strict=True)), *split_trailers(message))
    return list(kept.values())


def split_trailers(message: str) -> tuple[str, dict[str, list[str]]]:
    """Those that a commit hook has added, such as Signed-off-by, stay in the message."""
    text, found, block = message.rpartition("\n\nFeature: ")
    if not found:
        return message.strip(), {}
    trailers: dict[str, list[str]] = {}
    for key, value in TRAILER.findall(block := f"Feature: {block}"):
        trailers.setdefault(key, []).append(value.replace(FOLD, ""))
    return f"{text}\n\n{TRAILER.sub('', block).strip()}".strip(), trailers


def branch_tips(repo: Repo) -> list[str]:
    """The user's branch, then the last of any commits that wait for it."""
    branch = Branch(repo)
    return list(filter(None, [branch.head(), *branch.waiting()[-1:]]))


def feature_commits(repo: Repo, list_name: str) -> dict[str, list[Commit]]:
    """By feature, oldest first. Those that were reverted are left out, and so is bookkeeping."""
    found = defaultdict(list)
    if not (tips := branch_tips(repo)):
        return {}
    # Another kit in the repository can use the same ids, but its commits do not change this list.
    own = set(repo.git("--literal-pathspecs", "rev-list", *tips, "--", *list_paths(repo.root, list_name)).split())
    for commit in history(repo, [*tips, "--grep=^Feature: ", "--grep=^This reverts commit "]):
        if commit.hash in own and "Proof" in commit.trailers:
            found[commit.trailers["Feature"][0]].append(commit)
    return dict(found)
