import click

from pawl.cli.output import show
from pawl.workspace.places import find_root


@click.command("clean")
@click.option("--days", type=click.FloatRange(min=0), default=30, show_default=True, help="Keep what is newer.")
def command(days: float) -> None:
    """Remove Pawl's checkouts, and old journals and caches. Saved work stays."""
    from pawl.commands.clean import clean

    files, checkouts = clean(find_root(), days)
    show(f"Removed {files} files older than {days:g} days, and {checkouts} checkouts.")
