"""Looking at a run that may still be going. The lock is never tried, since that could turn a starting run away."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from pawl.core.events import Event, RunEnded, RunStarted
from pawl.core.journal import Journal, find_journal, journal_paths

POLL = 0.1  # seconds


def is_running(state: Path, journal: Journal) -> bool:
    since, started = _held_since(state), journal.last(RunStarted)
    return bool(since and started and started.time >= since and not isinstance(journal.events[-1], RunEnded))


def current(state: Path) -> Journal:
    """The run that is going, even if it has yet to write its first event; else the newest."""
    while since := _held_since(state):
        for path in journal_paths(state):
            if path.stat().st_mtime >= since and is_running(state, journal := Journal(path)):
                return journal
        time.sleep(POLL)
    return find_journal(state, None)


def follow(state: Path, journal: Journal) -> Iterator[Event]:
    """Its events so far, and then each new one until the run ends or its process is gone."""
    yield from list(journal.events)
    while is_running(state, journal):
        time.sleep(POLL)
        yield from journal.read_on()
    yield from journal.read_on()


def _held_since(state: Path) -> float | None:
    holder = state / "lock-holder"
    with suppress(OSError, psutil.Error):
        if named := re.search(r"process (\d+)", holder.read_text()):
            files = psutil.Process(int(named[1])).open_files()
            if str((state / "lock").resolve()) in [file.path for file in files]:
                return holder.stat().st_mtime - 0.001  # an event's time is rounded
    return None
