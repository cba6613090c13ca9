"""Removing Pawl's checkouts, old undo files, and old journals, which hold all that the model read, unredacted."""

import time
from pathlib import Path

from pawl.core.journal import resumable
from pawl.workspace.change_set import change_sets
from pawl.workspace.checkouts import ASK, checkouts_folder, remove_checkouts
from pawl.workspace.folder_copy import FolderCopy
from pawl.workspace.git import Repo
from pawl.workspace.leftovers import remove
from pawl.workspace.lock import exclusive
from pawl.workspace.places import git_dir, state_dir, top_of
from pawl.workspace.sandbox.caches import cache_folder, sessions_cache_folder
from pawl.workspace.untracked import delete

DISPOSABLE = ("runs/*.jsonl", "baselines/*.json", "approvals/*.approved", "approvals/*.rejected")


def clean(root: Path, days: float) -> tuple[int, int]:
    """How many files and checkouts were removed. A run that can be continued keeps its journal, and so its spend."""
    state, oldest = state_dir(root), time.time() - days * 86_400
    with exclusive(root, "clean"):
        FolderCopy(root, folder := checkouts_folder(root)).close()  # which keeps a killed ask's work
        remove(folder / ASK)
        checkouts = remove_checkouts(Repo(root), folder) if git_dir(root) else 0
        for changes in change_sets(root, top_of(root)):
            if changes.state in ("applied", "undone") and changes.folder.stat().st_mtime < oldest:
                remove(changes.folder)
        old = {path for pattern in DISPOSABLE for path in state.glob(pattern) if path.stat().st_mtime < oldest}
        for path in (removed := old.difference(resumable(state))):
            path.unlink()
        for images in state.glob("runs/*.images"):
            if not images.with_suffix(".jsonl").exists():
                remove(images)
        for caches in () if any(state.glob("runs/*")) else (cache_folder(root), sessions_cache_folder(root)):
            delete(caches)  # of no use until Pawl works here again
    return len(removed), checkouts
