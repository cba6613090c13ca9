"""pawl tell"""

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show


@click.command("tell")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option(
    "--feature", metavar="ID", shell_complete=feature_ids, help="Only this one, now or when it is next built."
)
def command(words: tuple[str, ...], feature: str | None) -> None:
    """Send a message to the features that are under way."""
    from pawl.commands.steer import tell
    from pawl.workspace.places import find_root

    show(tell(find_root(), " ".join(words), feature))
