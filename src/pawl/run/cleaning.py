"""Removing old journals, which hold everything that the model read, unredacted."""

import time
from pathlib import Path

from pawl.core.journal import continue_or_start
from pawl.workspace.leftovers import remove, repository_id
from pawl.workspace.lock import exclusive
from pawl.workspace.places import cache_dir, state_dir

DISPOSABLE = ("runs/*.jsonl", "baselines/*.json", "approvals/*.approved", "approvals/*.rejected")


def clean(root: Path, days: float) -> int:
    """A run that is waiting to be continued keeps its journal, and with it its spend."""
    state, oldest = state_dir(root), time.time() - days * 86_400
    with exclusive(root, "clean"):
        waiting = continue_or_start(state, "run").path
        old = [path for pattern in DISPOSABLE for path in state.glob(pattern) if path.stat().st_mtime < oldest]
        for path in (removed := [path for path in old if path != waiting]):
            path.unlink()
        if (builds := cache_dir() / "sandbox" / repository_id(root)).exists() and not any(state.glob("runs/*")):
            remove(builds)  # compilers' caches, of no use until Pawl works here again
    return len(removed)
