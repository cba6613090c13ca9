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
    """Turn a goal or a spec into features."""
    from pawl.commands.plan import plan

    with display(as_json) as (listener, _):
        answer = plan(find_root(), goal, overrides(**flags), new, listener)
    if answer.stop == "done":
        warn("These were added to the list. Review and edit them, then run `make agent`.")
    finish(answer, as_json)
