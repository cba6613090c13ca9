from functools import partial
from typing import Any

import click

from pawl.cli.ask import finish
from pawl.cli.output import warn
from pawl.cli.running import display, model_options, overrides
from pawl.workspace.places import find_root


@click.command("plan")
@click.argument("goal", metavar="GOAL_OR_FILE")
@model_options
def command(goal: str, new: bool, as_json: bool, **flags: Any) -> None:
    """Turn a goal or a spec into features. `-` reads it from standard input."""
    from pawl.cli.asking import ask_at, keyboard
    from pawl.commands.plan import plan

    with display(as_json) as (listener, _), keyboard() as typed:
        ask = partial(ask_at, typed, "The planner", "let it guess") if typed is not None else None
        answer = plan(find_root(), goal, overrides(**flags), new, listener, ask)
    if answer.stop == "done":
        warn("These were added to the list. Review and edit them, then run `make agent`.")
    finish(answer, as_json)
