"""pawl retry"""

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show
from pawl.cli.reject import WILL_LEARN, remember_option


@click.command("retry")
@click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=feature_ids)
@click.option("--note", metavar="TEXT", help="A word for its next attempts.")
@remember_option
def command(ids: tuple[str, ...], note: str | None, remember: bool) -> None:
    """Reopen blocked features, so that the next run tries them again."""
    from pawl.commands.edit_list import reopen
    from pawl.workspace.places import find_root

    if remember and note is None:
        raise click.UsageError("There is nothing to remember. Give it as --note TEXT.")
    reopen(find_root(), ids, note, remember)
    show(f"Reopened {', '.join(ids)}. `make agent` tries again, and so does a run that is going.")
    if remember:
        show(WILL_LEARN)
