"""The parts of a workspace that commands may not change, because git could not put them back."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.git import Repo
from pawl.workspace.places import common_git_dir

DEPENDENCIES = (".venv", "node_modules", "vendor")
NODE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")


def guarded(root: Path) -> list[Path]:
    found = [root / ".git", common_git_dir(root) or root / ".git", root / ".venv", root / "node_modules"]
    with suppress(OSError):
        submodules = re.findall(rb"(?m)^\s*path *= *(.*\S)", (root / ".gitmodules").read_bytes())
        found += [root / os.fsdecode(name) / ".git" for name in submodules]
    for path in ignored(root):
        if is_dependencies(path) or path.name.startswith(".env"):
            found.append(path)
        elif os.path.isdir(path):
            found += path.glob(".env*")
    return [path.resolve() for path in found if os.path.exists(path)]


def is_dependencies(path: Path) -> bool:
    return path.name in DEPENDENCIES or os.path.exists(path / "pyvenv.cfg")


def ignored(root: Path) -> list[Path]:
    """Where git can't say, the whole top level counts as ignored."""
    with suppress(PawlError):
        return [root / name for name in Repo(root).ignored()]
    return list(root.iterdir())


def node_caches(folder: Path) -> Iterator[Path]:
    """Where test runners and bundlers write inside node_modules. They are created, as a mount needs one to cover."""
    for name in NODE_CACHES if folder.name == "node_modules" else ():
        with suppress(OSError):
            (folder / name).mkdir(exist_ok=True)
            if not (folder / name).is_symlink():
                yield folder / name
