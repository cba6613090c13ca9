"""Guarding files that no commit stands behind, by holding a copy of them."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.places import state_dir


class Copies:
    def __init__(self, root: Path, find: Callable[[], Iterable[Path]]) -> None:
        self._root, self._find = root, find
        self._found = self._read()

    def restore(self) -> list[Path]:
        """Undo every change and name it. The changed file is kept in the state folder, under displaced/."""
        now = self._read()
        changed = sorted(path for path in now.keys() | self._found.keys() if now.get(path) != self._found.get(path))
        for path in filter(now.__contains__, changed):
            displace(self._root, path)
        for path in filter(self._found.__contains__, changed):
            if path.is_dir():
                displace(self._root, path)
            content, mode, link = self._found[path]
            path.parent.mkdir(parents=True, exist_ok=True)
            if link:
                path.symlink_to(link)
            else:
                write_atomic(path, content)
                path.chmod(mode)
        return changed

    def _read(self) -> dict[Path, tuple[bytes, int, str]]:
        return {
            path: (b"", 0, os.readlink(path)) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode, "")
            for path in self._find()
            if path.is_symlink() or path.is_file()
        }


def displace(root: Path, path: Path) -> None:
    folder = state_dir(root) / "displaced"
    folder.mkdir(exist_ok=True)
    shutil.move(path, folder / f"{os.urandom(4).hex()}-{path.name}")


def walk(path: Path, pattern: Sequence[str]) -> Iterator[Path]:
    """The files at and below a glob, given in parts. It stops at a link, which could lead to someone else's files."""
    if path.is_symlink() or not path.is_dir():
        yield path
    else:
        for child in path.iterdir():
            if not pattern or fnmatchcase(child.name, pattern[0]):
                yield from walk(child, pattern[1:])
