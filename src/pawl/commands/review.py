"""`pawl review`: the features whose commits nobody has accepted yet."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from pawl.commands.commits import Commit, feature_commits
from pawl.features.current import current_list, list_paths
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.runner.store import ProgressStore
from pawl.session.answers import answered_list
from pawl.workspace.git import Repo
from pawl.workspace.places import shared_state_dir

FILE_NAMES = re.compile(r"^index .*\n--- .*\n\+\+\+ .*\n", re.MULTILINE)  # the `diff` line above has them too


class Unreviewed(NamedTuple):
    feature: Feature
    commit: Commit  # its newest


class Held(NamedTuple):
    """Work that has passed its tests, and waits for the user's yes."""

    feature: Feature
    ref: str


def unreviewed(root: Path) -> list[Unreviewed]:
    """In the order in which they were first built."""
    name = Kit(root).settings["feature_list"]
    listed, accepted = current_list(root, name), _record(root).read_text().split() if _record(root).exists() else []
    return [
        Unreviewed(feature, commits[-1])
        for id, commits in feature_commits(Repo(root), name).items()
        if (feature := listed.find(id)) and feature.status == "done" and _identity(commits[-1]) not in accepted
    ]


def held(root: Path) -> list[Held]:
    store, found = ProgressStore(root), []
    for feature in [each for each in answered_list(root, Kit(root).settings["feature_list"]).features if each.question]:
        progress = store.read(feature.id)
        if (work := progress.outputs.get(progress.asker)) and work.saved and Repo(root).resolve(work.saved):
            found.append(Held(feature, work.saved))
    return found


def accept(root: Path, commit: Commit) -> None:
    with _record(root).open("a") as record:
        record.write(f"{_identity(commit)}\n")


def diff(root: Path, commit: str) -> tuple[str, str]:
    """Its summary by file and its patch, without the list."""
    repo, name = Repo(root), Kit(root).settings["feature_list"]
    code = repo.with_paths(commit, f"{commit}^", list_paths(root, name))
    command = ("-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames", f"{commit}^", code)
    stat, patch = (repo.top.raw(*command, option).decode(errors="replace") for option in ("--stat", "--patch"))
    return stat.rstrip(), FILE_NAMES.sub("", patch).rstrip()


def _identity(commit: Commit) -> str:
    """Unlike its hash, this survives a rebase."""
    return hashlib.sha256(ascii((commit.author, commit.message, commit.trailers)).encode()).hexdigest()[:16]


def _record(root: Path) -> Path:
    return shared_state_dir(root) / "accepted"
