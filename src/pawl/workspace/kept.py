"""Where things go instead of being deleted, and how the user hears of it."""

import os
import shutil
import threading
from collections.abc import Iterable
from pathlib import Path

from pawl.core.text import clip
from pawl.workspace.places import state_dir
from pawl.workspace.repo import Repo

SWEPT = "refs/pawl/swept"  # a chain of every tree that was overwritten without being saved by name
_sweeping = threading.Lock()  # parallel jobs share the chain


def sweep(repo: Repo, tree: str, paths: Iterable[str], head: str) -> None:
    """Keep `tree`, whose `paths` are about to be overwritten. A test's litter and a user's edit look alike."""
    with _sweeping:
        if parent := repo.resolve(SWEPT) or head:
            repo.store(SWEPT, tree, parent, f"Before Pawl overwrote: {clip(', '.join(paths), 300)}")


def swept_since(repo: Repo, mark: str) -> str | None:
    """A word for the user about what has been swept since SWEPT resolved to `mark`."""
    if repo.resolve(SWEPT) == mark:
        return None
    found = repo.git("log", "--grep=^Before Pawl overwrote: ", "--format=%h %s", f"{mark or 'HEAD'}..{SWEPT}")
    newest = {line.partition(": ")[2]: line.split()[0] for line in reversed(found.splitlines())}
    lines = "".join(f"\n  {commit}  {paths}" for paths, commit in newest.items())
    return (
        f"Some changes were taken out of the tree, and kept under {SWEPT}. "
        f"If one was yours, `git restore --source=COMMIT PATH` brings it back:{clip(lines, 2000)}"
    )


def displace(root: Path, path: Path) -> None:
    """For what no commit can hold."""
    move(path, state_dir(root) / "displaced" / f"{os.urandom(4).hex()}-{path.name}")


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
