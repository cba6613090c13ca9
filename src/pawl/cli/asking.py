"""Putting a question to the person at the terminal. Its own line editing is used, so its mode never changes."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import click

from pawl.cli.output import warn
from pawl.core.errors import PawlError

if TYPE_CHECKING:
    from pawl.features.question import Question

LONGEST_LINE = 4096  # bytes; a terminal takes no more


@contextmanager
def keyboard() -> Iterator[int | None]:
    """The terminal's descriptor, even when standard input is a pipe. None if nobody would see a question."""
    with ExitStack() as stack:
        found = None
        with suppress(OSError):
            terminal = stack.enter_context(open("/dev/tty", "rb", buffering=0)).fileno()
            found = terminal if sys.stderr.isatty() and is_foreground(terminal) else None
        yield found


def is_foreground(terminal: int) -> bool:
    """A job in the background is stopped if it reads."""
    return os.tcgetpgrp(terminal) == os.getpgrp()


def ask_at(terminal: int, asker: str, otherwise: str, question: "Question") -> str:
    """Empty if they give no answer."""
    from pawl.features.feedback import checked_words

    warn(f"\n{asker} asks: {question.with_options()}")
    while True:
        click.echo(f"Your answer, or Enter to {otherwise}: ", err=True, nl=False)
        try:
            return checked_words(typed, "answer") if (typed := read_line(terminal).strip()) else ""
        except PawlError as error:
            warn(str(error))


def read_line(terminal: int) -> str:
    """Not through sys.stdin, whose lock a waiting thread would still hold as the process exits."""
    return os.read(terminal, LONGEST_LINE).decode(errors="replace")
