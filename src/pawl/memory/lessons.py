"""What failed attempts remembered. Their files are rolled back, so this lies outside the tree, as the history does."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pawl.core.text import write_atomic
from pawl.memory.files import plain
from pawl.workspace.places import shared_state_dir


class Lesson(NamedTuple):
    agent: str
    feature: str
    topic: str
    notes: str
    paths: Sequence[str] = ()  # that it rests on

    def __str__(self) -> str:
        return f"- {self.topic} (from {self.feature}): {self.notes}".replace("\n", "\n  ")


def keep(root: Path, lesson: Lesson) -> None:
    path = _file(root, lesson.agent, lesson.topic)
    path.parent.mkdir(exist_ok=True)
    write_atomic(path, json.dumps(lesson._asdict()).encode())


def drop(root: Path, agent: str, topic: str) -> None:
    _file(root, agent, topic).unlink(missing_ok=True)


def read(root: Path, agent: str) -> list[Lesson]:
    """Newest first."""
    found = []
    for path in (shared_state_dir(root) / "lessons").glob("*.json"):
        with suppress(FileNotFoundError, ValueError, TypeError):  # another job may have just dropped it
            found.append((path.stat().st_mtime_ns, Lesson(**json.loads(path.read_bytes()))))
    return [lesson for _, lesson in sorted(found, reverse=True) if lesson.agent == agent]


def _file(root: Path, agent: str, topic: str) -> Path:
    name = hashlib.sha256(json.dumps([agent, plain(topic)]).encode()).hexdigest()[:16]
    return shared_state_dir(root) / "lessons" / f"{name}.json"
