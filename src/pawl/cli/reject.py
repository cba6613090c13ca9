"""pawl reject"""

from pathlib import Path

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show, warn
from pawl.workspace.places import find_root

WILL_LEARN = "What holds for other features too becomes a check or a rule, before the work begins."
remember_option = click.option("--remember", is_flag=True, help="Have the next run learn from these words.")


@click.command("reject")
@click.argument("id", shell_complete=feature_ids)
@click.argument("reason")
@click.option("--revert", is_flag=True, help="Revert its commits, so that it is built afresh.")
@remember_option
def command(id: str, reason: str, revert: bool, remember: bool) -> None:
    """Reopen a done feature, to be reworked for this reason."""
    reject_and_report(find_root(), id, reason, revert, remember)


def reject_and_report(root: Path, id: str, reason: str, revert: bool, remember: bool = False) -> None:
    from pawl.commands.reject import reject
    from pawl.core.text import some

    reverted, dependents, same_files, failing = reject(root, id, reason, revert, warn, remember)
    show(f"Reopened {id}" + (f", and reverted {some(hash[:8] for hash in reverted)}." if reverted else "."))
    if dependents:
        show(f"These depend on it: {', '.join(f'{each.id} ({each.status})' for each in dependents)}")
    if same_files:
        show(f"These changed its files later: {', '.join(each.id for each in same_files)}")
    if failing.broken:
        show(f"The revert breaks these, so they are reopened too: {', '.join(failing.broken)}")
    if failing.already:
        show(f"These failed before the revert too: {', '.join(failing.already)}. `pawl verify` says why.")
    show("`make agent` reworks it, and so does a run that is going.")
    if remember:
        show(WILL_LEARN)
