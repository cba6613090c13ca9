"""pawl add"""

import click

from pawl.cli.output import show


@click.command("add")
@click.argument("description")
@click.option("--id", help="Its id; made from the description, or next in the list's series, by default.")
@click.option("--evidence", multiple=True, metavar="TEST", help="A test id or a path that proves it. Repeatable.")
@click.option("--check", metavar="COMMAND", help="A shell command that must exit 0.")
@click.option("--after", multiple=True, metavar="ID", help="A feature that must be done first. Repeatable.")
@click.option("--kind", type=click.Choice(["feature", "change", "setup"]), help="A change needs no red test.")
def command(description: str, after: tuple[str, ...], **fields: str | tuple[str, ...] | None) -> None:
    """Add a feature to the list."""
    from pawl.commands.edit_list import add_feature
    from pawl.workspace.lock import is_run_going
    from pawl.workspace.places import find_root

    id = add_feature(find_root(), {"description": description, **dict(sorted(fields.items())), "depends_on": after})
    then = "The run takes it up; `pawl status` shows when." if is_run_going(find_root()) else "`make agent` builds it."
    show(f"Added {id}. {then}")
