"""One run at a time in a work tree."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pawl.core.errors import PawlError
from pawl.workspace.places import state_dir


@contextmanager
def exclusive(root: Path, command: str) -> Iterator[None]:
    """The kernel holds the lock, so a killed run never leaves one behind."""
    lock, holder = FileLock(state_dir(root) / "lock", timeout=0), state_dir(root) / "lock-holder"
    try:
        lock.acquire()
    except Timeout:
        first = holder.read_text() if holder.exists() else "Another pawl"
        raise PawlError(f"{first} is already working in {root}.", "Wait for it, or stop it with Ctrl-C.") from None
    try:
        holder.write_text(f"`pawl {command}` (process {os.getpid()}, started at {time.strftime('%H:%M')})")
        yield
    finally:
        lock.release()
