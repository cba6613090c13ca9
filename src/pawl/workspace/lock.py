"""One run at a time in a work tree, and who is making it."""

import os
import re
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


@contextmanager
def exclusive(root: Path, command: str) -> Iterator[None]:
    """The kernel holds the lock, so a killed run never leaves one behind. Nor does its holder see half a merge."""
    from filelock import FileLock, Timeout

    from pawl.workspace.fast_forward import undo_unfinished

    path = state_dir(root) / OWN_LOCKS.get(command, "lock")
    lock, named = FileLock(path, timeout=0), path.with_name(f"{path.name}-holder")
    try:
        lock.acquire()
    except Timeout:
        first = named.read_text() if named.exists() else "Another pawl"
        raise PawlError(
            f"{first} is already working in {root}.", "Wait for it, or end it: `pawl stop --now`."
        ) from None
    try:
        with suppress(OSError):  # the disk may be full, and this command the one that frees it
            named.write_text(f"`pawl {command}` (process {os.getpid()}, started at {time.strftime('%H:%M')})")
        undo_unfinished(root)
        yield
    finally:
        lock.release()


def holder(state: Path) -> Holder | None:
    """A run comes before a plan that is made beside it. No lock is tried, since that could turn a starting run away."""
    for name in ("lock", *OWN_LOCKS.values()):
        named = state / f"{name}-holder"
        with suppress(OSError, psutil.Error):
            if found := re.search(r"`pawl (.+)` \(process (\d+)", named.read_text()):
                files = psutil.Process(int(found[2])).open_files()
                if str((state / name).resolve()) in [file.path for file in files]:
                    return Holder(found[1], int(found[2]), named.stat().st_mtime - 0.001)  # an event's time is rounded
    return None


def is_run_going(root: Path) -> bool:
    return bool((held := holder(state_dir(root))) and held.command == "run")
