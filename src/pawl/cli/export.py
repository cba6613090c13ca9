"""pawl export"""

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show, warn
from pawl.workspace.places import find_root


@click.command("export")
@click.argument("branch")
@click.option(
    "--feature",
    "only",
    multiple=True,
    metavar="ID",
    shell_complete=feature_ids,
    help="Only this feature, and those that it needs. Repeatable.",
)
@click.option("--onto", metavar="REF", help="The base. By default your branch's upstream, or else origin/HEAD.")
@click.option("--pr", is_flag=True, help="Push the branch, and open or update its pull request with gh.")
def command(branch: str, only: tuple[str, ...], onto: str | None, pr: bool) -> None:
    """Put the feature commits alone on a branch, or bring that branch up to date."""
    from pawl.commands.export import export
    from pawl.commands.pull_request import check_ready, open_pull_request
    from pawl.core.text import some

    root = find_root()
    if pr:
        check_ready(root)
    done = export(root, branch, onto, only, warn)
    subjects = [commit.subject for commit in (*done.commits, *done.added)]
    show("\n  ".join([f"{branch} holds, on top of {done.onto}:", *subjects]))
    if merged := done.copier.merged:
        warn(f"Left out, as they have been merged into {done.onto}: {some(each.subject for each in merged)}")
    if others := done.copier.left_out():
        warn(f"Left out, as they are not features: {some(f'{each.hash[:8]} {each.subject}' for each in others)}")
    for commit in [each for each in done.commits if "Flagged" in each.trailers]:
        flags = f"{commit.trailers['Feature'][0]} is flagged: {', '.join(commit.trailers['Flagged'])}"
        warn("\n  ".join([flags, *commit.trailers.get("Reason", ())]))
    if done.reopened:
        warn(f"It holds work that you rejected: {some(done.reopened)}. `make agent` reworks it; then export again.")
    push = "push it with --force-with-lease" if done.branch.pushed else "push it"
    show(open_pull_request(root, done) if pr else f"Look at it with `git log --stat {branch}`, and {push}.")
