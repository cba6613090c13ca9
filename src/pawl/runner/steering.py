"""Questions, answers and `pawl stop`, as the outer loop sees them. After a kill, each step can be repeated."""

from pathlib import Path

from pawl.core import events as e
from pawl.runner.run import Run
from pawl.session import inbox
from pawl.session.answers import apply_answers


def take_answers(run: Run) -> None:
    """An item leaves the inbox only once the list that holds its answer is parked."""
    items = inbox.waiting(run.repo.root, "answer")
    if answered := apply_answers(run.features, items):
        run.park()
    for feature in answered:
        run.journal.write(e.Answered(feature.id, feature.answers[-1].answer))
    for item in {item.feature: item for item in items}.values():
        listed = run.features.find(item.feature)
        if not (listed and any(each.answer == item.text for each in listed.answers)):
            run.journal.notice(f"{item.feature} no longer waits on that question, so this is not used: {item.text}")
    for item in items:
        inbox.remove(run.repo.root, item)


def take_stops(run: Run) -> None:
    """After `pawl stop`, the run finishes the features that it has begun, with all their attempts."""
    for item in inbox.waiting(run.repo.root, "stop"):
        inbox.take(run.repo.root, item, run.journal)
        run.is_stopping = True


def drop_stops(root: Path, before: float) -> None:
    """These were meant for a run that ended before it read them."""
    for item in inbox.waiting(root, "stop"):
        if item.time < before:
            inbox.remove(root, item)
