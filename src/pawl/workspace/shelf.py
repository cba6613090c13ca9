"""What was installed and built for other trees than the present one. Going back to those is then a rename."""

import json
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.untracked import copy, delete, is_installed
from pawl.workspace.worktree import Worktree

FIELDS = ("seeded", "unwatched", "copied")  # of the record, which describe what is in place


class Shelf:
    """`record.manifests` is the key of what is in place. It is empty while that is incomplete, as after a kill."""

    def __init__(self, tree: Worktree) -> None:
        self._tree, self._record, self._folder = tree, tree.record, tree.folder / "shelf"

    def has(self, key: str) -> bool:
        return (self._folder / key / "record.json").exists()

    def put_away(self) -> None:
        """Take the installed folders out of the tree. The pristine files stay too, until others replace them."""
        key, record = self._record.manifests, self._record
        installed = [path for path in record.whole if is_installed(self._in_tree(path))]
        stored = {name: getattr(record, name) for name in FIELDS}
        record.manifests, record.copied = "", {}
        self._tree.write_record()
        place = self._folder / (key or "incomplete")
        delete(place)
        place.mkdir(parents=True)
        for path in installed:
            _move(self._in_tree(path), place / "installed" / path)
        record.whole = [path for path in record.whole if os.path.lexists(self._in_tree(path))]
        if key:
            _link_files(self._tree.pristine, place / "pristine")
            write_atomic(place / "record.json", json.dumps({**stored, "installed": installed}).encode())
        else:
            delete(place)

    def discard(self) -> None:
        self._record.manifests = ""
        self.put_away()

    def bring_back(self, key: str) -> None:
        """After `put_away`."""
        place = self._folder / key
        stored = json.loads((place / "record.json").read_text())
        self.take_files(key)
        (place / "record.json").unlink()
        for path in stored["installed"]:
            _move(place / "installed" / path, self._in_tree(path))
        for name in FIELDS:
            setattr(self._record, name, stored[name])
        self._record.whole = sorted({*self._record.whole, *stored["installed"]})
        self._record.manifests = key
        self._tree.write_record()
        delete(place)

    def bring_copy(self, key: str) -> None:
        """After `put_away`. The copy is incomplete until it has been built on."""
        place = self._folder / key
        stored = json.loads((place / "record.json").read_text())
        self.take_files(key)
        for name in FIELDS:
            setattr(self._record, name, stored[name])
        self._record.whole = sorted({*self._record.whole, *stored["installed"]})
        self._tree.write_record()
        for path in stored["installed"]:
            source, target = place / "installed" / path, self._in_tree(path)
            copy(source, self._tree.top.root, path)
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)

    def take_files(self, key: str | None) -> None:
        """Make the pristine files those of `key`, or none."""
        delete(self._tree.pristine)
        if key:
            _link_files(self._folder / key / "pristine", self._tree.pristine)

    def keep_only(self, keys: Collection[str]) -> None:
        for place in [place for place in self._folder.glob("*") if place.name not in keys]:
            delete(place / "record.json")
            delete(place)

    def _in_tree(self, path: str) -> Path:
        """A session may have put a link above it, which must not be followed. The next `reset_to` restores that."""
        root = self._tree.top.root
        for folder in [root / up for up in reversed(Path(path).parents[:-1])]:
            if folder.is_symlink() or folder.is_file():
                folder.unlink()
        return root / path


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        delete(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)


def _link_files(source: Path, target: Path) -> None:
    """Pristine files are replaced and never written to, so they can be shared."""
    if source.exists():
        shutil.copytree(source, target, symlinks=True, copy_function=os.link)
