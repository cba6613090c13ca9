"""pawl export"""

import click

from pawl.cli.output import show, warn
from pawl.workspace.places import find_root


@click.command("export")
@click.argument("branch")
@click.option("--onto", metavar="REF", help="The base. By default your branch's upstream, or else origin/HEAD.")
@click.option("--pr", is_flag=True, help="Push the branch, and open a pull request with gh.")
def command(branch: str, onto: str | None, pr: bool) -> None:
    """Put the feature commits alone, without Pawl's files, on a new branch."""
    from pawl.commands.export import export
    from pawl.commands.pull_request import check_ready, open_pull_request
    from pawl.core.text import some

    root = find_root()
    if pr:
        check_ready(root)
    done = export(root, branch, onto)
    show("\n  ".join([f"{branch} holds, on top of {done.onto}:", *(commit.subject for commit in done.commits)]))
    if done.left_out:
        warn(f"Left out, as they are not features: {some(f'{each.hash[:8]} {each.subject}' for each in done.left_out)}")
    if done.reopened:
        warn(f"It holds work that you rejected: {some(done.reopened)}. `make agent` reworks it; then export again.")
    if done.differs:
        warn(f"Run the tests on {branch}: it differs from the code that was proven in {some(done.differs)}.")
    show(open_pull_request(root, done) if pr else f"Look at it with `git log --stat {branch}`, and push it.")
