import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import fail, show
from pawl.workspace.places import find_root


@click.command("prove")
@click.argument("id", shell_complete=feature_ids)
@click.option("--evidence", multiple=True, metavar="TEST", help="A new test that proves it, from the root. Repeatable.")
def command(id: str, evidence: tuple[str, ...]) -> None:
    """Prove the work in the tree, and mark the feature done; exit 1 if it falls short."""
    from pawl.commands.prove import prove
    from pawl.core.errors import ToolError

    try:
        label, flags = prove(find_root(), id, evidence)
    except ToolError as rejection:
        fail(f"{id} is not proven. {rejection}", 1)
    show(f"{id} is done: {label}. Nothing was committed: `git commit` the work with the list.")
    for flag in flags:
        show(f"Flagged: {flag.text}")
