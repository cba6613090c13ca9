import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show
from pawl.workspace.places import find_root


@click.command("apply")
@click.argument("name", metavar="ID_OR_REF", shell_complete=feature_ids)
def command(name: str) -> None:
    """Put a feature's saved work in the tree."""
    from pawl.commands.apply import apply

    ref, paths = apply(find_root(), name)
    show(f"Applied {ref}, uncommitted: {', '.join(paths)}\nWhen you have finished it, run `pawl prove ID`.")
