"""Noticing changes to the folders that are too large to keep a copy of, at the cost of one `lstat` for each file."""

import json
import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pawl.core.text import write_atomic
from pawl.workspace.untracked import delete, is_behind_link, is_installed

LARGE = "large"  # names the list of the folders that stay in the tree whatever is installed
# Tools make these again when they are missing, so a change to one needs no new install.
REMADE = re.compile(r"(^|/)(__pycache__|node_modules/\.(cache|vite[\w-]*|tmp))(/|$)|/(\.lock|install-state\.gz)$")

Listing = dict[str, list[int]]  # the signature of each file and folder, by its path from the tree's top
Difference = Literal["added", "changed"]


class Inventory:
    """What init.sh left in those folders. Installed ones are listed under `key`, the hash of their manifests."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._folder = root, folder

    def take(self, key: str, paths: Collection[str], is_users: bool = False) -> None:
        """The user's own set-up also lists the large folders, so that it never takes over another's changes there."""
        lists: dict[str, dict[str, Listing]] = {key: {}, LARGE: {}}
        for path in paths:
            listing = {each: _signature(status) for each, status in self._walk(path)}
            lists[key if is_installed(self._root / path) else LARGE][path] = listing
            if is_users:
                lists[key][path] = listing
        for name, listings in lists.items():
            write_atomic(self._folder / name, json.dumps(listings).encode())

    def keep_only(self, keys: Collection[str]) -> None:
        for file in [file for file in self._folder.glob("*") if file.name not in (*keys, LARGE)]:
            delete(file)

    def reset(self, key: str, paths: Collection[str]) -> dict[str, Difference]:
        """Remove what was added to them, and say how each differed, caches aside. A changed one cannot be mended."""
        files = [self._folder / name for name in (LARGE, key) if paths and (self._folder / name).is_file()]
        listings = {path: listing for file in files for path, listing in json.loads(file.read_text()).items()}
        return {path: how for path in paths if path in listings and (how := self._reset(path, listings[path]))}

    def _reset(self, folder: str, listing: Listing) -> Difference | None:
        missing = set(listing)
        difference: Difference | None = None
        for path, status in self._walk(folder):
            missing.discard(path)
            if path in listing and _matches(listing[path], status):
                continue
            if not REMADE.search(path):
                if path in listing:
                    return "changed"
                difference = "added"
            delete(self._root / path)
        return difference if all(map(REMADE.search, missing)) else "changed"

    def _walk(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        """Each folder comes before its content, and the caller may delete it. No link is followed."""
        pending = [] if is_behind_link(self._root, folder) else [folder]
        while pending:
            path = pending.pop()
            with suppress(OSError):
                status = os.lstat(f"{self._root}/{path}")
                yield path, status
                if stat.S_ISDIR(status.st_mode):
                    pending += [f"{path}/{name}" for name in os.listdir(f"{self._root}/{path}")]


def _signature(status: os.stat_result) -> list[int]:
    """The change time cannot be set back, but it also moves when uv or pnpm links the same file into another tree."""
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISLNK(status.st_mode):
        return [status.st_mode]
    signature = [status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns]
    return [*signature, status.st_ctime_ns] if status.st_nlink == 1 else signature


def _matches(signature: list[int], status: os.stat_result) -> bool:
    now = [status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return now[: len(signature)] == signature
