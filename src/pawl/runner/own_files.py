"""Giving Pawl's own files the project's layout. A formatter may run a model's code, so only layout is taken from it."""

import json
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePath

import yaml

from pawl.core.settings import Settings
from pawl.core.text import decode
from pawl.features.current import list_paths
from pawl.proof.formatting import format_paths
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.untracked import inside

# Pawl writes these, and the list.
WRITTEN = ("agent.yaml", "CLAUDE.md", ".claude/settings.json", ".claude/skills", ".claude/rules", ".pawl")
READERS: dict[str, Callable[[str], object]] = {".json": json.loads, ".yaml": yaml.safe_load, ".md": str.split}


def own_files(repo: Repo, settings: Settings, paths: Iterable[str]) -> list[str]:
    own = {*WRITTEN, *list_paths(repo.root, settings["feature_list"])}
    return [path for path in paths if inside(path, own)]


def formatted(checkout: Checkout, parent: str, tree: str) -> str:
    """`tree`, with those of Pawl's files formatted that differ from `parent`'s."""
    paths = own_files(checkout.user, checkout.settings, checkout.repo.changes(parent, tree))
    return with_layout(checkout.repo, tree, format_paths(checkout, parent, tree, paths, before=parent), paths)


def with_layout(repo: Repo, tree: str, source: str, paths: Collection[str]) -> str:
    """`tree`, with each of these paths as the tree `source` has it, if that says the same."""
    for path in [path for path, how in repo.changes(tree, source).items() if how == "M" and path in paths]:
        if _say_the_same(path, repo.content(tree, path), data := repo.content(source, path)):
            tree = repo.with_content(tree, path, data)
    return tree


def _say_the_same(path: str, *versions: bytes) -> bool:
    read = READERS.get(PurePath(path).suffix, str)
    try:
        old, new = (read(decode(data)[0].removeprefix("\ufeff")) for data in versions)
    except (ValueError, RecursionError, yaml.YAMLError):
        return False
    return old == new
