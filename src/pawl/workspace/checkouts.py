"""The checkouts of one kit in one work tree. They are kept between runs, so that nothing is installed twice.

They lie outside the repository: inside it, test runners and module lookups would wander up into the user's tree.
"""

import hashlib
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.workspace import disk, git_files
from pawl.workspace.branch import Branch, short
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.leftovers import reap
from pawl.workspace.places import cache_dir, git_dir, prefix_of
from pawl.workspace.sandbox.caches import cache_folder, sessions_cache_folder
from pawl.workspace.seeds import Seeds, find_seeds
from pawl.workspace.shell import can_mount
from pawl.workspace.untracked import delete
from pawl.workspace.worktree import Record, Worktree, add_worktree, find_record, read_record

ASK = "ask"  # the folder, beside the numbered checkouts, of the copy that `pawl ask` works in


def checkouts_folder(user: Repo | Path) -> Path:
    """A path need not be in a repository."""
    root = user if isinstance(user, Path) else user.root
    name = f"{root.name}-{hashlib.sha256(bytes((git_dir(root) or root) / prefix_of(root))).hexdigest()[:8]}"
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
        self._withheld, self._branch = withheld, short(Branch(user).ref)
        self._folder = folder or checkouts_folder(user)
        self._all: dict[int, Checkout] = {}
        self._idle: list[Checkout] = []
        self._guard = threading.Lock()
        self._holders: set[str] = set()  # those whose checkouts were still there

    def __enter__(self) -> Self:
        self._idle = [self._open(found.folder, found.record) for found in recover(self.user, self._folder)]
        self._holders = {each.record.holder for each in self._idle}
        return self

    def __exit__(self, *_: object) -> None:
        for checkout in list(self._all.values()):
            checkout.close()
        if disk.is_full(caches := cache_folder(self.user.root)):
            delete(caches)
            delete(sessions_cache_folder(self.user.root))
        if disk.is_full(self._folder):
            with suppress(PawlError, OSError):  # work that cannot be saved stays
                remove_checkouts(self.user, self._folder)

    @cached_property
    def seeds(self) -> Seeds:
        lends = can_mount(self._settings.sandbox)
        return find_seeds(self.user, lends, self._withheld) if self._seeded else Seeds(self.user.top.root)

    def work_for(self, branch: str) -> None:
        """Name the branch that commit hooks see, which is the user's until then."""
        self._branch = branch
        for checkout in self._all.values():
            checkout.branch = branch

    @contextmanager
    def lease(self, commit: str, holder: str = "") -> Iterator[Checkout]:
        """A checkout that holds `commit` and is set up for it: the one that `holder` had last, if that is free."""
        with self._guard:
            self._idle.sort(key=lambda each: (not holder or each.record.holder != holder, each.number))
            checkout = self._idle.pop(0) if self._idle else self._add(commit)
        try:
            checkout.save()
            checkout.record.holder = holder or checkout.record.holder
            checkout.holder_recovered = holder in self._holders
            checkout.set_up(commit)
            yield checkout
        finally:
            with self._guard:
                self._idle.append(checkout)

    def _add(self, commit: str) -> Checkout:
        folders = (self._folder / str(number) for number in count() if number not in self._all)
        folder = next(each for each in folders if not _has_unsaved_work(each))
        return self._open(folder, add_worktree(self.user, folder, commit))

    def _open(self, folder: Path, record: Record) -> Checkout:
        checkout = self._all[int(folder.name)] = Checkout(self.user, folder, record, self._settings, self.seeds)
        checkout.branch = self._branch
        return checkout


@contextmanager
def spare_checkouts(user: Repo, settings: Settings, name: str = "revert", seeded: bool = True) -> Iterator[Checkouts]:
    """New ones, removed afterwards, since a run may be using the usual ones. The caller holds a lock for `name`."""
    usual = checkouts_folder(user)
    remove_checkouts(user, folder := usual.with_name(f"{usual.name}-{name}"))
    try:
        with Checkouts(user, settings, folder, seeded) as checkouts:
            yield checkouts
    finally:
        remove_checkouts(user, folder)


def recover(user: Repo, folder: Path) -> list[Worktree]:
    """The worktrees in `folder`, with a killed run's processes ended and its work saved."""
    reap(user.root)
    _remove_abandoned(user)
    found = [Worktree(user, each, record) for each in folder.glob("[0-9]*") if (record := find_record(user, each))]
    for worktree in found:
        worktree.save()
    return found


def remove_checkouts(user: Repo, folder: Path) -> int:
    """Remove those in `folder`, and git's records of any whose owner is gone. Returns how many were removed.

    This is done by hand, since `git worktree prune` would also take the user's own unmounted worktrees.
    """
    found = recover(user, folder)
    for entry, path, owner in _registered(user):
        if path.is_relative_to(folder) or not owner.exists():
            delete(entry)
            _remove_unless_unsaved(path.parent.parent)
    for each in list(folder.glob("*")):
        _remove_unless_unsaved(each)
    with suppress(OSError):
        folder.rmdir()
    return len(found)


def _registered(user: Repo) -> list[tuple[Path, Path, Path]]:
    """Each checkout that git knows: git's record of it, its top, and the git directory that it was made for."""
    return [
        (entry, path, Path(reason.removeprefix(git_files.OWNER)))
        for entry, path, reason in git_files.registered(user)
        if path and reason.startswith(git_files.OWNER)
    ]


def _remove_abandoned(user: Repo) -> None:
    """Save and remove the checkouts of a work tree that has been moved or deleted. What they installed names it."""
    for entry, path, owner in _registered(user):
        if not (record := read_record(folder := path.parent.parent)):
            continue
        is_known_there = git_files.worktree_of(Path(record.git_dir)) == path
        if is_known_there and (owner.exists() or Path(record.git_dir) != entry):  # the latter in a copied repository
            continue
        if path.is_dir():
            delete(folder / "index.lock")
            Worktree(user.top, folder, replace(record, git_dir=str(entry))).save()
        delete(folder)
        delete(entry)
        with suppress(OSError):
            folder.parent.rmdir()


def _has_unsaved_work(folder: Path) -> bool:
    """After `recover`, that is the work of another repository, which was at this one's path before it moved."""
    return bool((record := read_record(folder)) and record.ref and Path(record.root).is_dir())


def _remove_unless_unsaved(folder: Path) -> None:
    """`pawl ask` sees to its own copy for as long as that has files."""
    if not (_has_unsaved_work(folder) or (folder.name == ASK and (folder / "tree").exists())):
        delete(folder)
