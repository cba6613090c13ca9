"""A conversation that outlasts one `pawl ask`: the events of its sessions, in the journal's format."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.events import FORMAT, Event
from pawl.core.journal import Journal
from pawl.core.text import write_atomic
from pawl.workspace.places import state_dir


class Thread:
    def __init__(self, root: Path, id: str, kit: Path | None) -> None:
        # Hashed, so that any id is a file name, and `a` is not `A` on a disk that ignores case.
        name = hashlib.sha256(id.encode(errors="replace")).hexdigest()[:24]
        self._path = state_dir(root) / "threads" / f"{name}.jsonl"
        self._kit = kit.name if kit else ""
        # Its system prompt and tools are those that it began with, and another kit could not answer those calls.
        if Journal(self._path).events and (begun := self._header().get("kit", self._kit)) != self._kit:
            problem = f"The thread {id} began with {f'--kit {begun}' if begun else 'no --kit'}."
            raise PawlError(problem, "Go on in the same way, or name a new thread.")

    def _header(self) -> dict[str, Any]:
        with self._path.open("rb") as file:
            return dict(json.loads(file.readline()))

    def before(self, run: str) -> list[Event]:
        return [event for event in Journal(self._path).events if event.session != run]

    def add(self, run: str, events: Sequence[Event]) -> None:
        """All of a turn or none of it."""
        lines = [event.to_json() for event in (*self.before(run), *(replace(event, session=run) for event in events))]
        lines[0] |= {"format": FORMAT, "kit": self._kit}
        write_atomic(self._path, "".join(json.dumps(line) + "\n" for line in lines).encode())
        self._path.chmod(0o600)
