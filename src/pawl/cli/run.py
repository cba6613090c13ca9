import sys
from typing import Any

import click

from pawl.cli.output import show, show_json
from pawl.cli.running import model_options, overrides, person, progress
from pawl.workspace.places import find_root


@click.command("run")
@click.option("--feature", "only", multiple=True, metavar="ID", help="Only this feature, even if blocked. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Show the order of work and the first prompt; call no model.")
@model_options
def command(only: tuple[str, ...], dry_run: bool, new: bool, as_json: bool, **flags: Any) -> None:
    """Work through the feature list. This is `make agent`."""
    if dry_run:
        return _preview(only, as_json, overrides(**flags))
    from pawl.core.redact import redact_json
    from pawl.report.summary import closing_lines, summarise
    from pawl.run.loop import run

    outcome = run(find_root(), overrides(**flags), only, new, progress(), person())
    summary = summarise(outcome.journal, outcome.features)
    if as_json:
        show_json(redact_json(summary))
    else:
        show("\n".join(["", *closing_lines(summary)]))
    sys.exit(outcome.code)


def _preview(only: tuple[str, ...], as_json: bool, settings: dict[str, Any]) -> None:
    from pawl.core.redact import redact_json
    from pawl.run.doctor import preview

    found = preview(find_root(), settings, only)
    if as_json:
        return show_json(redact_json(found))
    if not found["order"]:
        return show("Nothing is open.")
    show(f"{found['prompt']}\n\n{'-' * 40}")
    show(f"Order: {', '.join(found['order'])}\nTools: {', '.join(found['tools']) or 'none'}")
    show(f"The first request is {found['request_bytes']:,} bytes, about {found['request_bytes'] // 4:,} tokens.")
    show(f"The suite takes {found['suite_seconds']} s, so the proofs need at least {found['proof_minutes']} minutes.")
    return None
