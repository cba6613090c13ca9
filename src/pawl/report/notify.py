"""agent.yaml's `notify`: a command that hears of the events that a person would want to know about."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, Self

from pawl.core import events as e
from pawl.core.journal import Listener
from pawl.kit.hook_program import Program
from pawl.kit.settings_cache import cached_settings
from pawl.report.board import next_step
from pawl.report.progress import Progress
from pawl.report.summary import stopped
from pawl.report.words import clock_time, dollars, excerpt, one_line
from pawl.session.runtime import Confirm

TIME_LIMIT = 15  # seconds for each event
LONGEST = 1500  # characters of text
SEE_QUESTIONS = "`pawl questions` shows what it has asked."


class Message(NamedTuple):
    event: str
    feature: str | None
    text: str


class Notifier:
    """A listener that passes each event on to `display`. The command runs in a thread, so the run never waits for it.

    A failure is shown and not journalled, because a finished journal must end with `RunEnded`.
    """

    def __init__(self, root: Path, display: Listener) -> None:
        self._root, self._display, self._progress = root, display, Progress(root)
        self._command: str | None = None
        self._sender = ThreadPoolExecutor(1)  # one thread keeps the order
        self._failures: SimpleQueue[str] = SimpleQueue()
        self._is_running = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_running:
            self._send(Message("run_ended", None, "The run stopped on an error. Run again to carry on."))
        self._sender.shutdown()
        self._show_failures()

    def hear(self, event: e.Event) -> None:
        self._show_failures()
        self._display(event)
        if isinstance(event, e.RunStarted):  # not earlier: a run first restores an agent.yaml that a model changed
            self._command = cached_settings(self._root)[0]["notify"]
        if isinstance(event, e.RunStarted | e.RunEnded):
            self._is_running = isinstance(event, e.RunStarted)
        if self._command:
            self._progress.take(event)
            for message in messages(event, self._progress):
                self._send(message)

    def around(self, confirm: Confirm | None) -> Confirm | None:
        """The run waits at a question in the terminal, which the user may have left."""
        if not confirm:
            return None

        def ask(question: str) -> bool:
            self._send(Message("approval", None, f"A call waits for your approval in the terminal. {question}"))
            return confirm(question)

        return ask

    def _send(self, message: Message) -> None:
        if self._command:
            self._sender.submit(self._run, self._command, message)

    def _run(self, command: str, message: Message) -> None:
        """It is the user's own command, so it runs outside the sandbox and keeps variables such as a webhook's URL."""
        document = {**message._asdict(), "text": excerpt(message.text, LONGEST), "project": self._root.name}
        try:
            code, _, errors = Program(command, None).run(self._root, os.environ, json.dumps(document), TIME_LIMIT)
        except OSError as error:
            code, errors = 127, str(error)
        if code != 0:
            how = f"took over {TIME_LIMIT} s" if code is None else f"exited with {code}"
            self._failures.put(f"Mend `notify` in agent.yaml: on {message.event} it {how}. {one_line(errors, 300)}")

    def _show_failures(self) -> None:
        while not self._failures.empty():
            self._display(e.Notice(self._failures.get()))


def messages(event: e.Event, progress: Progress) -> Iterator[Message]:
    """`progress` has taken in the event already."""
    job = progress.jobs.get(event.session)
    feature = getattr(event, "feature", "") or (job.feature if job else "") or None
    match event:
        case e.FeatureEnded(status="done"):
            yield Message("feature_done", feature, f"{feature} is done: {event.reason or (event.commit or '')[:8]}.")
        case e.FeatureEnded(status="blocked"):
            text = f"{feature} is blocked. {event.reason}\n{next_step(event.feature, event.reason)}"
            yield Message("feature_blocked", feature, text)
        case e.Asked():
            options = "".join(f"\n{number}. {option}" for number, option in enumerate(event.options, 1))
            how = f"Answer with `pawl answer {shlex.quote(event.feature)} TEXT`."
            yield Message("question", feature, f"{feature} asks: {event.question}{options}\n{how}")
        case e.Guarded(flag="approval") if event.session:  # with none, it is an old flag carried over a question
            yield Message("approval", feature, event.text)
        case e.Paused():
            yield Message("limit", feature, f"{event.reason} Sleeping until {clock_time(event.until)}.")
        case e.RunEnded():
            if event.code == 3:
                yield Message("limit", None, stopped(event))
            statuses = progress.ended | dict.fromkeys(progress.asking, "waiting")
            counts = ", ".join(f"{count} {status}" for status, count in Counter(statuses.values()).items())
            bill = dollars(progress.spent) + (" (scripted model)" if progress.scripted else "")
            how = stopped(event) or (SEE_QUESTIONS if progress.asking else "`pawl review` walks through its commits.")
            yield Message("run_ended", None, f"The run ended: {counts or 'no feature finished'}, {bill}.\n{how}")
