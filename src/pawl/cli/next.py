import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show
from pawl.workspace.places import find_root


@click.command("next")
@click.argument("id", required=False, shell_complete=feature_ids)
def command(id: str | None) -> None:
    """Show the next feature to build, or the one named. Changes nothing."""
    from pawl.commands.prove import next_feature

    show(next_feature(find_root(), id))
