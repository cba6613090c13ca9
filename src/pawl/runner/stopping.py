"""`pawl stop`: the run finishes the features that it has begun, with all their attempts, and begins no other."""

from pathlib import Path

from pawl.runner.run import Run
from pawl.session import inbox


def heed_stop(run: Run) -> None:
    for item in inbox.waiting(run.repo.root, "stop"):
        inbox.take(run.repo.root, item, run.journal)
        run.is_stopping = True


def drop_stops(root: Path, before: float) -> None:
    """These were meant for a run that ended before it read them."""
    for item in inbox.waiting(root, "stop"):
        if item.time < before:
            inbox.remove(root, item)
