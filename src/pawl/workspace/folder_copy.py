"""The copy of the user's files in which `pawl ask` or `pawl plan` works, uncommitted and ignored ones included."""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from pawl.core.settings import Sandbox
from pawl.core.text import write_atomic
from pawl.workspace import disk, git_files, untracked
from pawl.workspace.change_set import ChangeSet, record_changes
from pawl.workspace.checkouts import ASK
from pawl.workspace.git import Repo
from pawl.workspace.inventory import Inventory
from pawl.workspace.leftovers import reap
from pawl.workspace.places import git_dir, prefix_of, state_dir, top_of
from pawl.workspace.seeds import Seeds, find_plain_seeds, find_seeds
from pawl.workspace.shell import can_mount
from pawl.workspace.untracked import inside, is_cache, is_file_or_link, is_installed, is_same_file
from pawl.workspace.worktree import stamp

LOCK_REASON = "pawl ask"


class FolderCopy:
    """`root` is the kit's folder in the copy, and `top` the copy of the whole work tree.

    While it holds a session's work, a record in the state folder has the stamps of each file and of its original.
    Between asks only the installed folders stay, which are slow to copy.
    """

    def __init__(self, users_root: Path, checkouts: Path) -> None:
        self._users_root, self.users_top = users_root, top_of(users_root)
        self._folder = checkouts / ASK
        self.top = self._folder / "tree" / self.users_top.name
        self.root = self.top / prefix_of(users_root)
        self._record = state_dir(users_root) / "ask-copy.json"
        self._installed = self._folder / "installed.json"
        self._repo = Repo(self.users_top) if git_dir(users_root) else None
        self.dropped: list[str] = []  # the files that `close` deleted to free the disk

    def open(self, run: str | None, sandbox: Sandbox) -> Seeds:
        """Make the copy. Call `close` first, since a killed ask may have left its work here.

        `run` is the one that its changes belong to. With None they are thrown away.
        """
        self._remove(self.top)
        try:
            return self._fill(run, sandbox)
        except BaseException:  # half a copy may be what has filled the disk
            self._remove(self.top)
            raise

    def close(self) -> ChangeSet | None:
        """Take the changes out of the copy, if it holds any, and remove it. The user's files are not touched."""
        if not self._record.exists():
            return None
        reap(self._users_root)
        record = json.loads(self._record.read_text())
        top = Path(record["top"])  # not `self.top` if the user's folder has moved since
        changes = self._take_changes(top, record) if record["run"] and top.is_dir() else None
        self._record.unlink()
        self._put_installed_away(top)
        self._remove(top)
        return changes

    def _take_changes(self, top: Path, record: dict[str, Any]) -> ChangeSet | None:
        originals, copies = record["originals"], record["copies"]
        _make_readable(top)
        self.dropped = disk.delete_huge_files(top, self._record.stat().st_mtime) if disk.is_full(top) else []
        skipped = {*record["lent"], *self.dropped}
        paths = [path for path in {*copies, *_files(top)} if not inside(path, skipped)]
        touched = [path for path in paths if list(stamp(top / path)) != copies.get(path)]
        for path in touched:
            _lead_back(top, self.users_top, path)
        if not (changed := [path for path in touched if not is_same_file(top, self.users_top, path)]):
            return None

        def is_unedited(path: str) -> bool:
            if path in originals:
                return bool(list(stamp(self.users_top / path)) == originals[path])
            return not is_file_or_link(self.users_top, path)

        return record_changes(self._users_root, self.users_top, record["run"], top, changed, is_unedited)

    def _fill(self, run: str | None, sandbox: Sandbox) -> Seeds:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.top.parent.mkdir(exist_ok=True)
        if self._repo:
            seeds = find_seeds(Repo(self._users_root), can_mount(sandbox))
            files = self._add_worktree(self._repo, {*seeds.installed, *seeds.lent, *seeds.left_out})
        else:
            seeds, files = find_plain_seeds(self.users_top, can_mount(sandbox), self._folder), []
        originals = {path: stamp(self.users_top / path) for path in (*files, *seeds.copied)}
        self.root.mkdir(parents=True, exist_ok=True)
        for path in files:
            untracked.copy(self.users_top / path, self.top, path)
        seeds.plant(self.top)
        self._bring_installed(seeds)
        copies = {path: stamp(self.top / path) for path in {*files, *_files(self.top)}}
        originals = {path: each for path, each in originals.items() if path in copies}
        record = {"run": run, "top": str(self.top), "originals": originals, "copies": copies, "lent": seeds.lent}
        write_atomic(self._record, json.dumps(record).encode())
        return seeds

    def _add_worktree(self, user: Repo, skipped: Collection[str]) -> list[str]:
        """git shows the copy as it does the user's tree. Returns the files that it does not ignore."""
        head = user.resolve("HEAD") or user.store(user.tree(""), "", "No commit yet")
        git_files.add(user, self.top, head, LOCK_REASON)
        Repo(self.top).git("update-index", "-z", "--index-info", stdin=user.git("ls-files", "-z", "--stage"))
        listed = user.paths("ls-files", "--cached", "--others", "--exclude-standard")
        entries = [path.rstrip("/") for path in dict.fromkeys(listed) if not inside(path, skipped)]
        files = [path for path in entries if is_file_or_link(user.root, path)]
        nested = [path for path in set(entries).difference(files) if (user.root / path / ".git").exists()]
        return [*files, *(f"{folder}/{path}" for folder in nested for path in _files(user.root / folder))]

    def _bring_installed(self, seeds: Seeds) -> None:
        """Those of the last ask serve again, unless it changed them or the user has changed theirs."""
        shelf, inventory = self._folder / "installed", Inventory(self.top, self._folder / "inventory")
        stamps = {path: seeds.installed_stamp(path) for path in seeds.installed}
        known = json.loads(self._installed.read_text()) if self._installed.exists() else {}
        self._installed.unlink(missing_ok=True)
        for path in stamps:
            if known.get(path) == stamps[path] and os.path.lexists(shelf / path):
                _move(shelf / path, self.top / path)
        untracked.delete(shelf)
        differences = inventory.reset("installed", seeds.installed)
        for path in stamps:
            if differences.get(path) == "changed" or not os.path.lexists(self.top / path):
                seeds.copy_installed(self.top, path)
        if stamps:
            inventory.take("installed", seeds.installed)
            write_atomic(self._installed, json.dumps(stamps).encode())

    def _put_installed_away(self, top: Path) -> None:
        for path in json.loads(self._installed.read_text()) if top == self.top and self._installed.exists() else ():
            if os.path.lexists(top / path) and not untracked.is_behind_link(top, path):
                _move(top / path, self._folder / "installed" / path)

    def _remove(self, top: Path) -> None:
        for entry, path, reason in list(git_files.registered(self._repo)) if self._repo else ():
            if (path, reason) == (top, LOCK_REASON):
                untracked.delete(entry)
        folder = top.parent.parent
        keeps_installed = top == self.top and (folder / "installed").exists() and not disk.is_full(folder)
        untracked.delete(top.parent if keeps_installed else folder)
        untracked.remove_empty_folders(folder.parent.parent, f"{folder.parent.name}/{folder.name}")


def _files(top: Path, folder: str = "") -> Iterator[str]:
    """Its files and links, but for git's own, caches and what is installed."""
    for name in os.listdir(top / folder):
        file, path = top / folder / name, os.path.join(folder, name)
        if name.lower() == ".git" or is_cache(file) or is_installed(file):
            continue
        if file.is_symlink() or file.is_file():
            yield path
        elif file.is_dir() and os.access(file, os.R_OK | os.X_OK):
            yield from _files(top, path)


def _make_readable(top: Path) -> None:
    """A session may have taken that right from a file or folder, which would then look deleted."""
    for parent, folders, files in os.walk(top):
        for names, rights in ((folders, os.R_OK | os.X_OK), (files, os.R_OK)):
            for path in [os.path.join(parent, name) for name in names]:
                if not os.access(path, rights) and not os.path.islink(path):
                    os.chmod(path, os.stat(path).st_mode | rights << 6)  # for the owner


def _lead_back(copy: Path, users_top: Path, path: str) -> None:
    """Paths in `.env` files were made to lead into the copy."""
    if (file := copy / path).name.startswith(".env") and is_file_or_link(copy, path) and not file.is_symlink():
        write_atomic(file, os.fsencode(untracked.relocate(os.fsdecode(file.read_bytes()), copy, users_top)))


def _move(source: Path, target: Path) -> None:
    untracked.delete(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
