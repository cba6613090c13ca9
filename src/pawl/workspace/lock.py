"""One run at a time in a work tree, and who is making it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from pawl.core.errors import PawlError
from pawl.workspace.places import state_dir

OWN_LOCKS = {"plan": "plan-lock"}  # it only reads the tree and adds to the list, so it may go on beside a run


class Holder(NamedTuple):
    command: str
    process: int
    since: float

    def __str__(self) -> str:
        started = time.strftime("%H:%M", time.localtime(self.since))
        return f"`pawl {self.command}` (process {self.process}, started at {started})"


@contextmanager
def exclusive(root: Path, command: str) -> Iterator[None]:
    """The kernel holds the lock, so a killed run never leaves one behind. Nor does its holder see half a merge."""
    from filelock import FileLock, Timeout

    from pawl.workspace.fast_forward import undo_unfinished

    path = state_dir(root) / OWN_LOCKS.get(command, "lock")
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        first = _recorded(path) or "Another pawl"
        raise PawlError(
            f"{first} is already working in {root}.", "Wait for it, or end it: `pawl stop --now`."
        ) from None
    try:
        with suppress(OSError):  # the disk may be full, and this command the one that frees it
            _record_of(path).write_text(json.dumps({"command": command, "process": os.getpid()}))
        undo_unfinished(root)
        yield
    finally:
        lock.release()


def holder(state: Path) -> Holder | None:
    """A run comes before a plan that is made beside it. No lock is tried, since that could turn a starting run away."""
    for name in ("lock", *OWN_LOCKS.values()):
        if held := _recorded(state / name):
            with suppress(OSError, psutil.Error):
                if str((state / name).resolve()) in [file.path for file in psutil.Process(held.process).open_files()]:
                    return held
    return None


def is_run_going(root: Path) -> bool:
    return bool((held := holder(state_dir(root))) and held.command == "run")


def _recorded(lock: Path) -> Holder | None:
    """Whoever took the lock last. They may have ended since."""
    record = _record_of(lock)
    try:
        fields = json.loads(record.read_text())
        return Holder(fields["command"], fields["process"], record.stat().st_mtime - 0.001)  # events' times are rounded
    except (OSError, ValueError):  # there is none, or it is being written
        return None


def _record_of(lock: Path) -> Path:
    return lock.with_name(f"{lock.name}-holder")
