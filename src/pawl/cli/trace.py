import json

import click

from pawl.cli.output import show
from pawl.workspace.places import find_root, state_dir


@click.command("trace")
@click.argument("run", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print its events, one JSON object a line.")
def command(run: str | None, as_json: bool) -> None:
    """Read a run step by step; by default the newest."""
    from pawl.core.journal import find_journal
    from pawl.core.redact import redact_json
    from pawl.report.trace import describe

    for event in find_journal(state_dir(find_root()), run).events:
        if as_json:
            click.echo(json.dumps(redact_json(event.to_json())))
        elif text := describe(event):
            show(text)
