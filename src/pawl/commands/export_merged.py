"""Recognising work that a base has taken in as other commits: squashed, rebased, or with a reviewer's edits."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pawl.commands.commits import Commit
from pawl.features.current import list_at
from pawl.features.merge import is_finished
from pawl.workspace.git import Repo

# The share of a change's lines that the base must have changed too: by themselves, or beside the change's subject.
MOST, SOME = 2 / 3, 1 / 3
Line = tuple[str, bytes, bytes]  # a path, + or -, and the text


class Change(NamedTuple):
    """The code that a commit changes."""

    commit: Commit
    parent: str  # a tree
    paths: list[str]

    @property
    def id(self) -> str:
        return self.commit.trailers["Feature"][0]


def merged_into(repo: Repo, base: str, name: str, changes: Sequence[Change]) -> set[str]:
    """The hashes of those that the base has. They are given oldest first."""
    merged: list[Change] = []
    replaced: set[Line] = set()  # by a later change that is merged, so that a squash of both would not show them
    for change in reversed(changes):
        if not repo.git("rev-list", "-1", base, f"^{change.commit.hash}"):  # the base has nothing new
            continue
        lines, earlier = _lines(repo, change), changes[: changes.index(change)]
        if (
            any(later.id == change.id for later in merged)
            or _list_says_so(repo, base, name, change, earlier)
            or _lines_say_so(repo, base, change, lines, replaced)
        ):
            merged.append(change)
            replaced |= {(path, b"+", text) for path, sign, text in lines if sign == b"-"}
    return {change.commit.hash for change in merged}


def _list_says_so(repo: Repo, base: str, name: str, change: Change, earlier: Sequence[Change]) -> bool:
    """The base's list has finished the feature since the branches parted, and no earlier commit accounts for that."""
    if not (feature := list_at(repo, name, change.commit.hash).find(change.id)):
        return False
    fork = repo.tree(repo.git("merge-base", change.commit.hash, base, check=False))
    before = [fork, *(each.commit.hash for each in earlier if each.id == change.id)]
    now, *then = (is_finished(feature, list_at(repo, name, each).find(change.id)) for each in (base, *before))
    return now and not any(then)


def _lines_say_so(repo: Repo, base: str, change: Change, lines: set[Line], replaced: set[Line]) -> bool:
    since, theirs = (base, f"^{change.commit.hash}"), set[Line]()
    options = ("--patch", "--unified=0", "--format=", "--text", "--no-renames", "--no-ext-diff", "--no-textconv")
    for path in change.paths:
        patches = repo.raw("--literal-pathspecs", "log", *options, *since, "--", path)
        theirs |= {(path, line[:1], line[1:].strip()) for line in patches.splitlines()}
    if not (expected := lines - (replaced - theirs)):
        return bool(lines)
    share = len(expected & theirs) / len(expected)
    if "Reverted" in change.commit.trailers:  # built afresh, so it may be much like a first version that was merged
        return share == 1
    messages = repo.git("--literal-pathspecs", "log", "--format=%B", *since, "--", *change.paths)
    return share >= (SOME if change.commit.subject in messages else MOST)


def _lines(repo: Repo, change: Change) -> set[Line]:
    """Those that are new to their file, or gone from it. Other work could as well have added a line that it had."""
    found = set[Line]()
    for path in change.paths:
        old, new = (
            {line.strip() for line in repo.content(tree, path).splitlines() if re.search(rb"[\w\x80-\xff]", line)}
            for tree in (change.parent, change.commit.hash)
        )
        found |= {(path, b"+", line) for line in new - old} | {(path, b"-", line) for line in old - new}
    return found
