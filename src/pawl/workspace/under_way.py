"""What a run is working on. That is in two small files, since `pawl status` must not read a journal."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.core.events import Event, RunEnded, SpanEnded, SpanStarted
from pawl.core.text import write_atomic
from pawl.workspace.places import state_dir


class OpenSpans:
    """A listener that keeps them on show."""

    def __init__(self, root: Path) -> None:
        self._path, self._open = state_dir(root) / "open-spans.json", dict[str, dict[str, Any]]()

    def hear(self, event: Event) -> None:
        match event:
            case SpanStarted():
                self._open[event.id] = vars(event)
            case SpanEnded():
                self._open.pop(event.id, None)
            case RunEnded():
                self._open.clear()
            case _:
                return
        with suppress(OSError):  # the journal reports a full disk
            _show(self._path, "spans", self._open.values())


def open_spans(root: Path) -> list[SpanStarted]:
    return [SpanStarted(**fields) for fields in _shown(state_dir(root) / "open-spans.json", "spans")]


def show_under_way(root: Path, ids: Iterable[str]) -> None:
    _show(state_dir(root) / "under-way.json", "features", ids)


def under_way(root: Path) -> list[str]:
    return _shown(state_dir(root) / "under-way.json", "features")


def _show(path: Path, key: str, items: Iterable[Any]) -> None:
    write_atomic(path, json.dumps({"process": os.getpid(), key: list(items)}).encode())


def _shown(path: Path, key: str) -> list[Any]:
    """A killed run leaves its file behind, so the file counts only while its process holds the lock."""
    shown = json.loads(path.read_text()) if path.exists() else {}
    if not shown.get(key):
        return []
    from pawl.workspace.lock import holder

    held = holder(path.parent)
    return list(shown[key]) if held and held.process == shown["process"] else []
