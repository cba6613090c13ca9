"""pawl retry"""

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show


@click.command("retry")
@click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=feature_ids)
def command(ids: tuple[str, ...]) -> None:
    """Reopen blocked features, so that the next run tries them again."""
    from pawl.commands.edit_list import reopen
    from pawl.workspace.places import find_root

    reopen(find_root(), ids)
    show(f"Reopened {', '.join(ids)}.")
