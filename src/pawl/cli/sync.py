"""pawl sync"""

import click

from pawl.cli import status
from pawl.cli.output import json_option, warn
from pawl.workspace.places import find_root


@click.command("sync")
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Read the forge, as a run does first: new issues, merges, failed CI and comments."""
    from pawl.core.errors import PawlError
    from pawl.delivery.sync import sync
    from pawl.delivery.tracker import Tracker
    from pawl.kit.load import Kit

    if (kit := Kit(find_root())).settings["deliver"] != "pull_request":
        raise PawlError("This kit delivers to your branch.", "Set `deliver: pull_request` in agent.yaml.")
    sync(Tracker(kit, warn))
    context.invoke(status.command, as_json=as_json)
