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
    "|Rejected|Reverted|Note|Question|Answer|Learnt-From"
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
    commits, kept = log(repo, revisions), []
    while commits:  # newest first, so that a revert which was itself reverted takes nothing back
        commit = commits.pop()
        if reverted := _reverted_by(repo, commit, commits):
            commits.remove(reverted)
        else:
            kept.append(commit)
    return kept[::-1]


def log(repo: Repo, revisions: list[str]) -> list[Commit]:
    """Oldest first, without merges."""
    options = ("--reverse", "--topo-order", "--no-merges", "--format=%H%n%an%n%ae%n%aI%n%B")
    entries = (entry.split("\n", 4) for entry in repo.paths("log", *options, *revisions, "--"))
    return [
        Commit(hash, dict(zip(AUTHOR, author, strict=True)), *split_trailers(message))
        for hash, *author, message in entries
    ]


def _reverted_by(repo: Repo, commit: Commit, earlier: list[Commit]) -> Commit | None:
    """A rebase changes the hash that a revert names. Its subject and its files then tell which commit it meant."""
    if not (named := re.search(r"(?m)^This reverts commit ([0-9a-f]{7,})", commit.message)):
        return None
    if found := next((each for each in earlier if each.hash.startswith(named[1])), None):
        return found
    quoted = re.search(r'"(.+)"', commit.subject)
    if not quoted or (repo.resolve(f"{named[1]}^0") and repo.is_ancestor(named[1], commit.hash)):
        return None
    alike = [each for each in reversed(earlier) if each.subject.startswith(quoted[1])]  # a long subject is cut short
    paths = _changed(repo, commit)
    alike = [each for each in alike if paths & _changed(repo, each)]
    return max(alike, key=lambda each: (each.subject == quoted[1], paths <= _changed(repo, each)), default=None)


def _changed(repo: Repo, commit: Commit) -> set[str]:
    return set(repo.changes(parent_tree(repo, commit), commit.hash))


def parent_tree(repo: Repo, commit: Commit) -> str:
    return repo.tree(repo.resolve(f"{commit.hash}^"))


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
