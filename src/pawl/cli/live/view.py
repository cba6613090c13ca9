"""A step only changes `Progress`; a timer draws it, and gives way to whoever else needs the screen."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from pawl.cli.live.answering import answer_each, typed_ahead, waiting_features
from pawl.cli.live.layout import news, picture
from pawl.core.events import Event, RunStarted
from pawl.report.progress import Progress

FRAME = 0.25  # seconds


class LiveView:
    def __init__(self, progress: Progress, has_keyboard: bool = False) -> None:
        self._has_keyboard = has_keyboard
        self.progress, self.terminal = progress, sys.stderr
        self.console = Console(file=self.terminal, markup=False, emoji=False, highlight=False)
        self._live: Live | None = None
        self._news: list[Text] = []
        self._screen, self._question, self._closed = threading.RLock(), threading.Lock(), threading.Event()
        self._mid_line = False  # someone else's, such as a download's bar
        self._is_answering = False

    def __enter__(self) -> Self:
        sys.stderr = _RedirectedStream(self.terminal, self._write)
        threading.Thread(target=self._keep_drawing, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._is_answering and not self.progress.interrupted:
                with self._question:  # let them finish the line
                    self._news.append(Text("The run ended meanwhile. `make agent` takes up your answers."))
        finally:
            self._close()

    def _close(self) -> None:
        with self._screen, suppress(OSError):  # a terminal that has closed must not stop the clean-up
            self._closed.set()
            sys.stderr = self.terminal
            self._clear_view()

    def hear(self, event: Event) -> None:
        with self._screen:
            self._mid_line = False
            if text := news(self.progress, event):
                self._news.append(text)
            if isinstance(event, RunStarted) and event.command == "run":
                self.progress.asking = [feature.id for feature in waiting_features(self.progress.root)]

    def around(self, confirm: Callable[[str], bool]) -> Callable[[str], bool]:
        """One question at a time, on a screen that holds still. Other jobs go on, and their news waits."""

        def ask(question: str) -> bool:
            with self._question:
                return confirm(question)

        return ask

    def _keep_drawing(self) -> None:
        while not self._closed.wait(FRAME):
            if self._has_keyboard and self.progress.asking:
                self._offer_questions()
            with self._screen, suppress(OSError):
                if not (self._closed.is_set() or self._question.locked() or self._mid_line):
                    self._draw()

    def _offer_questions(self) -> None:
        """Does nothing while an approval prompt is reading the keyboard."""
        if not self._question.acquire(blocking=False):
            return
        try:
            with suppress(OSError):
                if typed_ahead():
                    self._is_answering = True
                    answer_each(self.progress.root)
        finally:
            self._is_answering = False
            self._question.release()

    def _draw(self) -> None:
        self._print_news()
        if not self._live:
            self._live = Live(
                console=self.console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
            self.console.show_cursor()  # so that not even kill -9 leaves it hidden
        self._live.update(picture(self.progress, self.console.size, time.time(), self._has_keyboard), refresh=True)

    def _write(self, text: str) -> int:
        with self._screen:
            if text:
                self._clear_view()
                self._mid_line = not text.endswith("\n")
            return self.terminal.write(text)

    def _clear_view(self) -> None:
        if live := self._live:
            self._live = None
            live.stop()
        self._print_news()

    def _print_news(self) -> None:
        waiting, self._news = self._news, []
        if waiting:
            self.console.print(*waiting, sep="\n")


class _RedirectedStream:
    """A stream whose writes go through `write`."""

    def __init__(self, stream: Any, write: Callable[[str], int]) -> None:
        self._stream, self.write = stream, write

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
