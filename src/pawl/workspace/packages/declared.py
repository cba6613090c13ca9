"""What a tree's manifests say is to be installed."""

import json
import re
import tomllib
from typing import Any

from pawl.core.text import clip, decode
from pawl.workspace.git import Repo
from pawl.workspace.packages.ecosystems import ECOSYSTEMS, is_manifest
from pawl.workspace.patches import PATCH_OPTIONS, parse_patch, path_of

LISTS = {manifest: keys for each in ECOSYSTEMS for manifest, keys in each.lists.items()}


def manifests(repo: Repo, tree: str) -> dict[str, str]:
    """Each with git's entry for it."""
    return {path: entry for path, entry in repo.entries(tree).items() if is_manifest(path)}


def packages_differ(repo: Repo, old: str, new: str) -> bool:
    paths = [path for path in repo.changes(old, new) if is_manifest(path) and not path.endswith(("init.sh", ".cfg"))]
    return any(_packages(path, repo.content(old, path)) != _packages(path, repo.content(new, path)) for path in paths)


def changed_lines(repo: Repo, old: str, new: str) -> str:
    """How the manifests differ, as in a diff. Lock files are left out."""
    paths = [path for path in repo.changes(old, new) if not re.search(r"[.-]lock|go\.sum", path)]
    patch = repo.git("diff-tree", "-r", *PATCH_OPTIONS, "--unified=0", old, new, "--", *paths) if paths else ""
    lines = []
    for file in parse_patch(patch):
        changed = [str(line).rstrip() for hunk in file for line in hunk if line.is_added or line.is_removed]
        lines += [f"{path_of(file)}:", *changed]
    return clip("\n".join(lines), 1500)


def _packages(path: str, data: bytes) -> object:
    name = path.rpartition("/")[2]
    if name not in LISTS:
        return data
    text = decode(data)[0].removeprefix("\ufeff")
    try:
        document = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
    except ValueError:
        return data
    return [_at(document, keys) or None for keys in LISTS[name]]


def _at(document: Any, keys: str) -> Any:
    for key in keys.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document
