"""Held-out tests as work lands: they judge the tree that it lands on, and only then do the model's enter git."""

from dataclasses import replace

from pawl.core.events import SessionEnded
from pawl.proof.sealed import as_bytes
from pawl.runner.held_out.tests import HeldOut
from pawl.runner.history import Attempt
from pawl.runner.run import Run
from pawl.workspace.checkout import Checkout


def unmet_on(run: Run, checkout: Checkout, attempt: Attempt, ended: SessionEnded, commit: str) -> str:
    """What to tell the builder if its held-out tests fail on `commit`. They are not run twice on the same code."""
    tests = HeldOut(run.journal, checkout, attempt.feature)
    if not tests.files or not set(run.repo.changes(ended.saved or attempt.base, commit)) - run.list_paths:
        return ""
    checkout.set_up(commit)
    if not (failed := [each.test for each in tests.run()]):
        return ""
    return run.runtime.kit.prompt("held_out_failed", requirements=tests.requirements(failed))


def with_tests(run: Run, checkout: Checkout, attempt: Attempt, ended: SessionEnded, commit: str) -> SessionEnded:
    """`ended`, with its held-out tests added to its work. None takes the place of a file that `commit` has."""
    repo, files = run.repo, HeldOut(run.journal, checkout, attempt.feature).to_commit()
    if not (files and ended.saved):
        return ended
    if taken := sorted(files.keys() & repo.entries(commit).keys()):
        run.journal.notice(f"{attempt.feature.id}: its held-out tests are not committed, as {taken[0]} exists now.")
        return ended
    tree = repo.tree(ended.saved)
    for path, text in files.items():
        tree = repo.with_content(tree, path, as_bytes(text))
    return replace(ended, saved=repo.store(tree, repo.resolve(f"{ended.saved}^"), "Work with its held-out tests"))
