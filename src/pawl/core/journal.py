"""A run's append-only record: its trace, its checkpoint and its ledger at once."""

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pawl.core.errors import PawlError
from pawl.core.events import (
    FORMAT,
    KINDS,
    Committing,
    Event,
    ModelCalled,
    Notice,
    Paused,
    Received,
    RunEnded,
    RunStarted,
)
from pawl.core.image_store import ImageStore

E = TypeVar("E", bound=Event)
Listener = Callable[[Event], None]
DURABLE = (ModelCalled, Committing, Received)  # on disk before money is spent, a branch moves or an item is deleted


class Journal:
    """Reading never changes the file, so a run can be viewed while it is written. With no path nothing is stored."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.id = path.stem if path else ""
        self.images = ImageStore(path)
        self.events: list[Event] = []
        self.sessions: dict[str, list[Event]] = defaultdict(list)
        self.listeners: list[Listener] = []
        self._lock = threading.RLock()
        self._size = 0  # of the whole lines; a kill or a full disk can leave part of one after them
        self._earlier_seconds = self._active_since = 0.0
        self._sleep = self._asleep_until = 0.0  # the seconds of sleep begun since the last start, and their end
        self.read_on()

    def read_on(self) -> list[Event]:
        """Take in, and return, what has been added to the file since the last read."""
        known = len(self.events)
        if self.path and self.path.exists():
            with self.path.open("rb") as file:
                file.seek(self._size)
                for line in filter(lambda line: line.endswith(b"\n"), file):
                    self._size += len(line)
                    if event := _parse(line, self.path):
                        self._add(event)
        return self.events[known:]

    def write(self, event: E) -> E:
        with self._lock:
            event.time = event.time or round(time.time(), 3)
            if self.path:
                self._append(self.path, json.dumps(event.to_json()).encode() + b"\n", isinstance(event, DURABLE))
            self._add(event)
            for listener in self.listeners:
                listener(event)
        return event

    def notice(self, text: str, session: str = "") -> None:
        self.write(Notice(text, session=session))

    def all(self, kind: type[E], session: str | None = None) -> list[E]:
        events = self.events if session is None else self.sessions.get(session, [])
        return [event for event in events if isinstance(event, kind)]

    def last(self, kind: type[E], session: str | None = None) -> E | None:
        events = self.events if session is None else self.sessions.get(session, [])
        return next((event for event in reversed(events) if isinstance(event, kind)), None)

    @property
    def finished(self) -> bool:
        """A run ends with exit code 0 or 1; after anything else it is to be continued."""
        return bool(self.events) and isinstance(end := self.events[-1], RunEnded) and end.code in (0, 1)

    def minutes(self, now: float | None = None) -> float:
        """Active time: neither sleep nor the gap between a stop and the next start counts."""
        if not self._active_since:
            return 0
        now = now or time.time()
        return (self._earlier_seconds + now - self._active_since - self.seconds_asleep(now)) / 60

    def seconds_asleep(self, now: float) -> float:
        """Since the run last started. Sessions that sleep at the same time count once."""
        return self._sleep - max(self._asleep_until - now, 0)

    def _add(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._earlier_seconds = self.minutes(self.events[-1].time) * 60 if self.events else 0
            self._active_since = event.time
            self._sleep = self._asleep_until = 0.0
        elif isinstance(event, Paused) and event.until > self._asleep_until:
            self._sleep += event.until - max(event.time, self._asleep_until)
            self._asleep_until = event.until
        self.events.append(event)
        self.sessions[event.session].append(event)

    def _append(self, path: Path, line: bytes, durable: bool) -> None:
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell() != self._size:
                file.truncate(self._size)
            file.write(line)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        self._size += len(line)


def _parse(line: bytes, path: Path) -> Event | None:
    try:
        fields: dict[str, Any] = json.loads(line)
        if fields.get("format", FORMAT) > FORMAT:
            raise PawlError(f"{path} was written by a newer Pawl (format {fields['format']}).", "Upgrade Pawl.")
        kind = KINDS.get(fields.pop("type"))
        return kind(**{name: fields[name] for name in fields.keys() & kind.__dataclass_fields__}) if kind else None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise PawlError(f"{path} has a damaged line: {line[:80]!r}", "Delete that line, or the file.") from None


def journal_paths(state: Path) -> list[Path]:
    """Newest first."""
    return sorted((state / "runs").glob("*.jsonl"), reverse=True)


def new_journal(state: Path) -> Journal:
    """Its file appears with the first event."""
    (state / "runs").mkdir(exist_ok=True)
    now = time.time()
    second = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
    fraction = int(now % 1 * 4096)  # three hex digits, so that runs within a second sort by their start
    return Journal(state / "runs" / f"{second}-{fraction:03x}.jsonl")


def journals_of(state: Path, command: str, task: str = "") -> Iterator[Journal]:
    """The journals of one command, newest first."""
    for path in journal_paths(state):
        if _started_as(path) == (command, task):
            yield Journal(path)


def resumable(state: Path) -> list[Path]:
    """The journals that the same command would continue."""
    newest = {_started_as(path): path for path in reversed(journal_paths(state))}
    return [path for path in newest.values() if not Journal(path).finished]


def _started_as(path: Path) -> tuple[str, str] | None:
    with path.open("rb") as file:
        line = file.readline()
    first = _parse(line, path) if line.endswith(b"\n") else None
    return (first.command, first.task) if isinstance(first, RunStarted) else None


def continue_or_start(state: Path, command: str, task: str = "", new: bool = False) -> Journal:
    last = None if new else next(journals_of(state, command, task), None)
    return last if last and not last.finished else new_journal(state)


def find_journal(state: Path, run: str | None) -> Journal:
    """The run that the user named, by any part of its id or by its journal's path, or the newest."""
    if run and run.endswith(".jsonl") and Path(run).is_file():
        return Journal(Path(run))
    paths = journal_paths(state)
    if not paths:
        raise PawlError("There is no run to show here yet.", "Start one with `make agent`.")
    if found := next((path for path in paths if (run or "") in path.stem), None):
        return Journal(found)
    raise PawlError(f"No run is named {run}.", f"The newest are: {', '.join(path.stem for path in paths[:5])}")
