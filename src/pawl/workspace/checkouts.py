"""The checkouts of one kit in one work tree. They are kept between runs, so that nothing is installed twice.

They lie outside the repository: inside it, test runners and module lookups would wander up into the user's tree.
"""

import hashlib
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from pawl.core.settings import Settings
from pawl.workspace import git_files
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.leftovers import reap
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.backends import MACOS, sandbox_problem
from pawl.workspace.seeds import Seeds, find_seeds
from pawl.workspace.untracked import delete
from pawl.workspace.worktree import Record, Worktree, add_worktree, find_record


def checkouts_folder(user: Repo) -> Path:
    name = f"{user.root.name}-{hashlib.sha256(bytes(user.git_dir / user.prefix)).hexdigest()[:8]}"
    cache = cache_dir().resolve()
    # Express, among others, refuses to serve a file whose path has a folder such as .cache in it.
    is_hidden = any(part.startswith(".") for part in cache.parts)
    return ((Path.home() / "pawl-checkouts" if is_hidden else cache / "checkouts") / name).resolve()


class Checkouts:
    """The caller holds the work tree's lock. Entering saves whatever work a killed run left."""

    def __init__(
        self,
        user: Repo,
        settings: Settings,
        folder: Path | None = None,
        seeded: bool = True,
        withheld: Collection[str] = (),
    ) -> None:
        self.user, self._settings, self._seeded = user, settings, seeded
        self._withheld = withheld
        self._folder = folder or checkouts_folder(user)
        self._all: dict[int, Checkout] = {}
        self._idle: list[Checkout] = []
        self._guard = threading.Lock()

    def __enter__(self) -> Self:
        self._idle = [self._open(found.folder, found.record) for found in recover(self.user, self._folder)]
        return self

    def __exit__(self, *_: object) -> None:
        for checkout in list(self._all.values()):
            checkout.close()

    @cached_property
    def seeds(self) -> Seeds:
        can_lend = self._settings.sandbox.mode != "off" and not MACOS and not sandbox_problem()
        return find_seeds(self.user, can_lend, self._withheld) if self._seeded else Seeds(self.user.top.root)

    @contextmanager
    def lease(self, commit: str, holder: str = "") -> Iterator[Checkout]:
        """A checkout that holds `commit` and is set up for it: the one that `holder` had last, if that is free."""
        with self._guard:
            self._idle.sort(key=lambda each: (not holder or each.record.holder != holder, each.number))
            checkout = self._idle.pop(0) if self._idle else self._add(commit)
        try:
            checkout.save()
            checkout.record.holder = holder or checkout.record.holder
            checkout.set_up(commit)
            yield checkout
        finally:
            with self._guard:
                self._idle.append(checkout)

    def _add(self, commit: str) -> Checkout:
        folder = self._folder / str(next(number for number in count() if number not in self._all))
        return self._open(folder, add_worktree(self.user, folder, commit))

    def _open(self, folder: Path, record: Record) -> Checkout:
        checkout = self._all[int(folder.name)] = Checkout(self.user, folder, record, self._settings, self.seeds)
        return checkout


def recover(user: Repo, folder: Path) -> list[Worktree]:
    """The worktrees in `folder`, with a killed run's processes ended and its work saved."""
    reap(user.root)
    found = [Worktree(user, each, record) for each in folder.glob("[0-9]*") if (record := find_record(user, each))]
    for worktree in found:
        worktree.save()
    return found


def remove_checkouts(user: Repo, folder: Path) -> int:
    """Remove those in `folder`, and git's records of any whose owner is gone. Returns how many were removed.

    This is done by hand, since `git worktree prune` would also take the user's own unmounted worktrees.
    """
    found = recover(user, folder)
    for entry, path, reason in list(git_files.registered(user)):
        owner = reason.removeprefix(git_files.OWNER)
        if owner != reason and path and (path.is_relative_to(folder) or not Path(owner).exists()):
            delete(path.parent.parent)
            delete(entry)
    delete(folder)
    return len(found)
