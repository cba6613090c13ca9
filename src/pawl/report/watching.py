"""Looking at a run that may still be going."""

import time
from collections.abc import Iterator
from pathlib import Path

from pawl.core.events import Event, RunEnded, RunStarted
from pawl.core.journal import Journal, find_journal, journal_paths
from pawl.workspace.lock import holder

POLL = 0.1  # seconds


def is_running(state: Path, journal: Journal) -> bool:
    held, started = holder(state), journal.last(RunStarted)
    return bool(held and started and started.time >= held.since and not isinstance(journal.events[-1], RunEnded))


def current(state: Path) -> Journal:
    """The run that is going, even if it has yet to write its first event; else the newest."""
    while held := holder(state):
        for path in journal_paths(state):
            if path.stat().st_mtime >= held.since and is_running(state, journal := Journal(path)):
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
