"""A run as plain lines, for a pipe or a log."""

import threading
import time
from contextlib import suppress
from typing import Self

from pawl.cli.output import warn
from pawl.core.events import Event
from pawl.report.progress import Progress

QUIET = 30  # seconds without a line, after which one says what is going on


class PlainView:
    def __init__(self, progress: Progress) -> None:
        self._progress, self._last_line = progress, time.monotonic()
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._break_silences, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()

    def hear(self, event: Event) -> None:
        with self._lock:
            self._show(self._progress.line(event))

    def _break_silences(self) -> None:
        while not self._closed.wait(QUIET / 10):
            with self._lock:
                if time.monotonic() - self._last_line >= QUIET and not self._closed.is_set():
                    self._show("\n".join(self._progress.busy_lines(time.time())))

    def _show(self, text: str | None) -> None:
        if text:
            self._last_line = time.monotonic()
            with suppress(OSError):  # a terminal that has closed must not stop the clean-up
                warn(text)
