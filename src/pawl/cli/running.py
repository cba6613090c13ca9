"""What the commands that call a model share: their flags, their display and their questions."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pawl.cli.output import json_option
from pawl.workspace.places import find_root

if TYPE_CHECKING:
    from pawl.core.journal import Listener

F = TypeVar("F", bound=Callable[..., Any])
OPTIONS = (
    click.option("--model", metavar="NAME", help="Use this model; `local` needs no key."),
    click.option("--engine", metavar="NAME", help="Who does the work: api, claude-code or command."),
    click.option("--max-steps", type=int, help="Model calls in one session."),
    click.option("--max-cost", type=float, metavar="USD", help="The ceiling for the whole run."),
    click.option("--new", is_flag=True, help="Start afresh, instead of continuing a run that was stopped."),
    json_option,
)


def model_options(command: F) -> F:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def overrides(model: str | None, engine: str | None, max_steps: int | None, max_cost: float | None) -> dict[str, Any]:
    """The flags, in the shape of agent.yaml."""

    def given(**values: Any) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value not in (None, {})}

    return given(model=model, engine=engine, safety_rails=given(max_steps=max_steps, max_cost_usd=max_cost))


@contextmanager
def display(as_json: bool) -> Iterator[tuple["Listener", Callable[[str], bool] | None]]:
    """A run's listener, and its way to ask for approval: a live view at a terminal, else plain lines."""
    if as_json or not _can_draw():
        with plain_lines() as listener:
            yield listener, terminal_confirm()
        return
    from pawl.cli.live.view import LiveView
    from pawl.report.progress import Progress

    confirm = terminal_confirm()
    with LiveView(Progress(find_root()), has_keyboard=bool(confirm)) as view:
        yield view.hear, view.around(confirm) if confirm else None


def _can_draw() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") in ("", "dumb", "unknown"):
        return False
    with suppress(OSError):  # a job in the background must not draw over the shell
        return sys.stdout.isatty() and os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return False


@contextmanager
def plain_lines() -> Iterator["Listener"]:
    from pawl.cli.plain import PlainView
    from pawl.report.progress import Progress

    with PlainView(Progress(find_root())) as view:
        yield view.hear


def terminal_confirm() -> Callable[[str], bool] | None:
    """The way to ask for approval, if someone is at the terminal."""
    from pawl.core.redact import printable

    def confirm(question: str) -> bool:
        # Not redacted: nobody can approve what they cannot see.
        click.echo(printable(question), err=True)
        click.echo("Allow it? [y/N] ", err=True, nl=False)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return confirm if sys.stdin.isatty() and sys.stderr.isatty() else None
