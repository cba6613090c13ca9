from pathlib import Path

import click

from pawl.cli.output import json_option, show, show_json, warn, write_page
from pawl.workspace.places import find_root, state_dir


@click.command("insights")
@click.option("--last", default=50, type=click.IntRange(1), metavar="N", help="How many runs to read; by default 50.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a page with plots here.",
)
@click.option("--open", "launch", is_flag=True, help="Write that page, by default in the git directory, and open it.")
@json_option
def command(last: int, output: Path | None, launch: bool, as_json: bool) -> None:
    """Across runs: what fails, what costs, and which skills, rules and checks are used."""
    from pawl.core.redact import redact_json
    from pawl.kit.load import Kit
    from pawl.report.insights import views
    from pawl.report.insights.tally import tally

    root = find_root()
    found = tally(state_dir(root), Kit(root).skills.all, last)
    for warning in found.warnings:
        warn(f"warning: {warning}")
    if output or launch:
        output = write_page(output or state_dir(root) / "insights.html", views.as_html(found, root.name), launch)
    if as_json:
        show_json(redact_json(views.as_json(found)))
    else:
        show(str(output) if output else views.as_text(found))
