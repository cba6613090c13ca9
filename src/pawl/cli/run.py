import sys
from typing import Any

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show, show_json
from pawl.cli.running import display, model_options, overrides
from pawl.workspace.places import find_root


@click.command("run")
@click.option(
    "--feature",
    "only",
    multiple=True,
    metavar="ID",
    shell_complete=feature_ids,
    help="Only this feature, even if blocked. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Show the order of work and the first prompt; call no model.")
@click.option("--jobs", type=click.IntRange(min=1), help="Build this many features at once, each in a worktree.")
@click.option("--worktree", is_flag=True, help="Work on the branch pawl/work, and leave this tree to you.")
@click.option("--cluster", metavar="ADDRESS", help="Build features on the workers of this Dask scheduler.")
@model_options
def command(
    only: tuple[str, ...],
    dry_run: bool,
    jobs: int | None,
    worktree: bool,
    cluster: str | None,
    new: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Work through the feature list. This is `make agent`."""
    if dry_run:
        return _preview(only, as_json, overrides(**flags))
    from pawl.core.redact import redact_json
    from pawl.report.summary import closing_lines, summarise
    from pawl.run.loop import Options, run

    with display(as_json) as (listener, confirm):
        outcome = run(find_root(), Options(overrides(**flags), only, new, jobs, worktree, cluster), listener, confirm)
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
    show(
        f"The suite takes {found['suite_seconds']} s, and runs once a feature: {found['proof_minutes']} minutes in all."
    )
    return None
