"""Removing old journals, which hold everything that the model read, unredacted."""

import time
from pathlib import Path

from pawl.core.journal import continue_or_start
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir

DISPOSABLE = ("runs/*.jsonl", "baselines/*.json", "approvals/*.approved", "approvals/*.rejected")


def clean(root: Path, days: float) -> int:
    """A run that is waiting to be continued keeps its journal, and with it its spend."""
    state, oldest = state_dir(root), time.time() - days * 86_400
    with exclusive(root, "clean"):
        waiting = continue_or_start(state, "run").path
        old = [path for pattern in DISPOSABLE for path in state.glob(pattern) if path.stat().st_mtime < oldest]
        for path in (removed := [path for path in old if path != waiting]):
            path.unlink()
    return len(removed)
