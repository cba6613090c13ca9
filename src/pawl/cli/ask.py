import sys
from typing import Any

import click

from pawl.cli.output import show, show_json, warn
from pawl.cli.running import display, model_options, overrides


@click.command("ask")
@click.argument("task", default="")
@click.option("--kit", metavar="NAME", help="Work with this kit: a built-in name or a folder.")
@click.option("--thread", metavar="ID", help="Continue the conversation of this name, or start it.")
@click.option("--undo", is_flag=True, help="Put back the files that the last ask changed. Give no task.")
@model_options
def command(task: str, kit: str | None, thread: str | None, undo: bool, new: bool, as_json: bool, **flags: Any) -> None:
    """Do one task, with no list, proof or commit."""
    if undo:
        _undo(task)
        return
    from pawl.commands.ask import ask

    settings = overrides(**flags)
    with display(as_json) as (listener, confirm):
        answer = ask(task, kit=kit, settings=settings, thread=thread, new=new, listener=listener, confirm=confirm)
    finish(answer, as_json)


def _undo(task: str) -> None:
    from pawl.commands.ask_workspace import undo
    from pawl.workspace.places import find_root

    if task:
        raise click.UsageError("--undo takes no task.")
    show(undo(find_root()))


def finish(answer: Any, as_json: bool) -> None:
    from pawl.core.redact import redact_json

    if as_json:
        show_json(redact_json({**answer._asdict(), "cost_usd": float(answer.cost_usd)}))
    else:
        show(answer.answer)
        warn(f"{answer.stop}: {answer.steps} steps, ${answer.cost_usd:.4f}")
    sys.exit(answer.exit_code)
