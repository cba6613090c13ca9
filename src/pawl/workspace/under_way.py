"""The features that a run is working on. They are in a small file, since `pawl status` must not read a journal."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.places import state_dir


def show_under_way(root: Path, ids: Iterable[str]) -> None:
    write_atomic(_path(root), json.dumps({"process": os.getpid(), "features": list(ids)}).encode())


def under_way(root: Path) -> list[str]:
    """A killed run leaves its file behind, so the file counts only while its process holds the lock."""
    shown = json.loads(_path(root).read_text()) if _path(root).exists() else {}
    if not shown.get("features"):
        return []
    from pawl.workspace.lock import holder

    held = holder(state_dir(root))
    return list(shown["features"]) if held and held.process == shown["process"] else []


def _path(root: Path) -> Path:
    return state_dir(root) / "under-way.json"
