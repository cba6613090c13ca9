"""pawl reject"""

from pathlib import Path

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show, warn
from pawl.workspace.places import find_root

remember_option = click.option("--remember", is_flag=True, help="Keep these words in memory too, for every feature.")


@click.command("reject")
@click.argument("id", shell_complete=feature_ids)
@click.argument("reason")
@click.option("--revert", is_flag=True, help="Revert its commits, so that it is built afresh.")
@remember_option
def command(id: str, reason: str, revert: bool, remember: bool) -> None:
    """Reopen a done feature, to be reworked for this reason."""
    root = find_root()
    reject_and_report(root, id, reason, revert)
    if remember:
        remember_and_report(root, id, reason)


def reject_and_report(root: Path, id: str, reason: str, revert: bool) -> None:
    from pawl.commands.reject import reject
    from pawl.core.text import some

    reverted, dependents, same_files, failing = reject(root, id, reason, revert, warn)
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


def remember_and_report(root: Path, id: str, words: str) -> None:
    from pawl.memory.memory import keep_feedback

    show(f"Remembered in {keep_feedback(root, id, words).relative_to(root)}, which sessions read from the next run on.")
