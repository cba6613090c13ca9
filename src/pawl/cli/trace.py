import json

import click

from pawl.cli.completion import feature_ids, hook_names, run_ids, tool_names
from pawl.cli.output import show, warn
from pawl.workspace.places import find_root, state_dir


@click.command("trace")
@click.argument("run", required=False, shell_complete=run_ids)
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option("--feature", metavar="ID", shell_complete=feature_ids, help="Only this feature's sessions.")
@click.option("--tool", metavar="NAME", shell_complete=tool_names, help="Only this tool's calls.")
@click.option(
    "--guard",
    metavar="[NAME]",
    is_flag=False,
    flag_value="*",
    shell_complete=hook_names,
    help="Only where this guard stepped in; with no name, any guard.",
)
@click.option("--json", "as_json", is_flag=True, help="Print its events, one JSON object a line.")
def command(
    run: str | None, follow: bool, feature: str | None, tool: str | None, guard: str | None, as_json: bool
) -> None:
    """Read a run step by step; by default the newest."""
    from pawl.core.events import ModelReplied, RunEnded
    from pawl.core.journal import find_journal
    from pawl.core.redact import redact_json
    from pawl.report import trace, watching

    state = state_dir(find_root())
    reader = trace.Reader()
    journal = watching.current(state) if follow and not run else find_journal(state, run)
    events = reader.track_sessions(watching.follow(state, journal) if follow else journal.events)
    for only, name in ((trace.of_feature, feature), (trace.of_tool, tool), (trace.of_guard, guard)):
        events = only(events, name) if name else events
    found = False
    for event in events:
        found = True
        if as_json:
            click.echo(json.dumps(redact_json(event.to_json())))
        elif text := reader.read(event):
            show(text)
    if not found:
        warn(f"Nothing in the run {journal.id} matches. `pawl report` lists its features, tools and guards.")
    elif not as_json and any(reply.scripted for reply in journal.all(ModelReplied)):
        show("The model was scripted.")
    if follow and journal.events and not isinstance(journal.events[-1], RunEnded):
        warn("The run was cut off. Run the same command again to continue it.")
