"""The one list: the user's file, with the progress of any commits that are still waiting for their branch."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pawl.features.feature_list import FeatureList, files_of
from pawl.features.merge import merged
from pawl.workspace.places import common_git_dir

if TYPE_CHECKING:
    from pawl.workspace.git import Repo


def current_list(root: Path, name: str) -> FeatureList:
    """For reading. A change belongs in the user's own file."""
    users = FeatureList(root / name)
    if not _may_have_waiting_commits(root):
        return users
    from pawl.workspace.branch import Branch
    from pawl.workspace.git import Repo

    repo = Repo(root)
    return with_progress(repo, name, users, Branch(repo).waiting())


def held_out_paths(root: Path, name: str) -> list[str]:
    """The user's held-out tests, of done features too."""
    return [path for feature in FeatureList(root / name).features for path in feature.held_out]


def with_progress(repo: "Repo", name: str, users: FeatureList, commits: list[str]) -> FeatureList:
    if not commits:
        return users
    return merged(list_at(repo, name, f"{commits[0]}^"), list_at(repo, name, commits[-1]), users)


def list_at(repo: "Repo", name: str, revision: str) -> FeatureList:
    data, *sidecar = (repo.content(revision, path) for path in list_paths(repo.root, name))
    return FeatureList(repo.root / name, data if data or sidecar else b"[]", *sidecar)


def with_list(repo: "Repo", tree: str, name: str, features: FeatureList) -> str:
    """`tree`, with `features` as its list."""
    for path, data in zip(list_paths(repo.root, name), features.contents, strict=True):
        tree = repo.with_content(tree, path, data)
    return tree


def list_paths(root: Path, name: str) -> list[str]:
    """The paths that git has the list under: its own, then any sidecar's."""
    return [stored_at(root, str(path)) for path in files_of(root / name)]


def stored_at(root: Path, name: str) -> str:
    """The path of the list's content, which is not `name` if that is a link."""
    return os.path.relpath(os.path.realpath(root / name), root)


def _may_have_waiting_commits(root: Path) -> bool:
    """Told without starting git, because `pawl status` must be quick."""
    if not (folder := common_git_dir(root)):
        return False
    packed = folder / "packed-refs"
    named = (folder / "refs/heads/pawl/work").exists() or (packed.exists() and b"/pawl/work\n" in packed.read_bytes())
    return named or any(folder.glob("pawl/waiting/*.json"))
