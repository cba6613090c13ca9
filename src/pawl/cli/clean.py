import click

from pawl.cli.output import show
from pawl.workspace.places import find_root


@click.command("clean")
@click.option("--days", type=click.FloatRange(min=0), default=30, show_default=True, help="Keep what is newer.")
def command(days: float) -> None:
    """Remove old journals and caches. Saved work stays."""
    from pawl.run.cleaning import clean

    show(f"Removed {clean(find_root(), days)} files older than {days:g} days.")
