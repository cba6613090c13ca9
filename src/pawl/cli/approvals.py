import json
import sys

import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.group("approvals", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, approve or reject the calls that wait for you."""
    if not context.invoked_subcommand:
        context.invoke(listing, as_json=as_json)


@command.command("list")
@json_option
def listing(as_json: bool) -> None:
    """Show each waiting call in full, unredacted: it will run exactly so."""
    from pawl.core.redact import printable
    from pawl.session.approvals import waiting

    queued = waiting(find_root())
    if as_json:
        return show_json({"approvals": [approval._asdict() for approval in queued]})
    for each in queued:
        arguments = json.dumps(each.arguments, indent=2, ensure_ascii=False)
        click.echo(printable(f"{each.id}  {each.tool} {arguments}\n{each.why} Its reason: {each.reasoning}\n"))
    return show("Use `pawl approvals approve ID` or `reject ID`." if queued else "Nothing is waiting.")


@command.command()
@click.argument("id")
def approve(id: str) -> None:
    """Run a call once, exactly as it was queued."""
    from pawl.commands.tool import approve

    result = approve(find_root(), id)
    show(result.text)
    sys.exit(result.is_error)


@command.command()
@click.argument("id")
def reject(id: str) -> None:
    """Drop a call without running it."""
    from pawl.session.approvals import take

    take(find_root(), id)
    show(f"Rejected {id}.")
