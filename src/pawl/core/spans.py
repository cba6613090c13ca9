"""Timing the parts of a run. Spans nest, and follow the work into the threads that `cancel.start` makes."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from pawl.core.events import RunEnded, Span, SpanEnded, SpanStarted
from pawl.core.journal import Journal
from pawl.core.text import write_atomic

REPEATABLE = ("suite", "check", "format")  # the kinds whose last duration says how long the next will take


class Durations:
    """How long the suite, each check and each formatter took last. With no folder they are not kept between runs."""

    def __init__(self, state: Path | None) -> None:
        self._path = state / "durations.json" if state else None
        self._seconds: dict[str, float] = {}
        if self._path:
            with suppress(FileNotFoundError, ValueError):  # they are measured again
                self._seconds = json.loads(self._path.read_text())

    def of(self, kind: str, name: str = "") -> float:
        return self._seconds.get(f"{kind}: {name}", 0)

    def keep(self, span: Span, seconds: float) -> None:
        self._seconds = self._seconds | {f"{span.kind}: {span.name}": seconds}
        if self._path:
            write_atomic(self._path, json.dumps(self._seconds).encode())


class _Scope(NamedTuple):
    journal: Journal
    durations: Durations
    span: Span | None = None


_scope: ContextVar[_Scope | None] = ContextVar("spans", default=None)


@contextmanager
def recording(journal: Journal, state: Path | None = None) -> Iterator[None]:
    """Outside this, `span` does nothing."""
    with _within(_Scope(journal, Durations(state))):
        yield


@contextmanager
def span(kind: str, name: str = "", feature: str = "", place: str = "") -> Iterator[None]:
    """`name` must never come from a test or its output, since that test may be held out."""
    if not (scope := _scope.get()):
        yield
        return
    parent, clock = scope.span, time.monotonic()
    shared = (os.urandom(4).hex(), kind, name, feature or (parent.feature if parent else ""))
    started = SpanStarted(*shared, parent.id if parent else "", round(time.time(), 3))
    started.expected, started.place = scope.durations.of(kind, name), place
    _write(scope.journal, started)
    try:
        with _within(scope._replace(span=started)):
            yield
        if kind in REPEATABLE:
            scope.durations.keep(started, round(time.monotonic() - clock, 3))
    finally:
        _write(scope.journal, SpanEnded(*shared, started.parent, started.start, round(time.monotonic() - clock, 3)))


def _write(journal: Journal, event: Span) -> None:
    """A cancelled thread can outlive its run, whose last event must stay last."""
    if not (journal.events and isinstance(journal.events[-1], RunEnded)):
        journal.write(event)


@contextmanager
def _within(scope: _Scope) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)
