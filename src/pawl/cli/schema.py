"""pawl schema"""

import click


@click.command("schema")
@click.argument("name", type=click.Choice(["agent", "features"]))
def command(name: str) -> None:
    """Print the JSON Schema of agent.yaml or of the feature list."""
    from pawl.commands.init import SCHEMAS

    click.echo(SCHEMAS[name].read_text("utf-8"), nl=False)
