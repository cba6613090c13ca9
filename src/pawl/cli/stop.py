"""pawl stop"""

import click

from pawl.cli.output import show


@click.command("stop")
@click.option("--now", is_flag=True, help="End it at once, as Ctrl-C does. The next run carries on.")
def command(now: bool) -> None:
    """End the run after the features that are under way."""
    from pawl.commands.steer import stop
    from pawl.workspace.places import find_root

    show(stop(find_root(), now))
