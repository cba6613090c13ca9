from pathlib import Path
from typing import Any

import click

from pawl.cli.ask import finish
from pawl.cli.output import show, show_json, warn
from pawl.cli.running import display, model_options, overrides
from pawl.workspace.places import find_root


@click.command("learn")
@click.option(
    "--from",
    "file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Learn from the rules in this file, such as CLAUDE.md or a style guide.",
)
@model_options
def command(file: Path | None, new: bool, as_json: bool, **flags: Any) -> None:
    """Turn your rejections and review comments into checks."""
    from pawl.commands.learn import learn

    with display(as_json) as (listener, _):
        answer = learn(find_root(), file, overrides(**flags), new, listener)
    if not answer:
        nothing = "There is nothing new to learn from. `pawl reject ID REASON` makes a correction."
        return show_json({"answer": nothing, "stop": "done", "exit_code": 0}) if as_json else show(nothing)
    warn("What was learnt is left uncommitted. Review it: the next run commits it.")
    return finish(answer, as_json)
