"""Files that no commit holds: what kind each is, and listing, copying and removing them."""

import filecmp
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pawl.workspace import globs
from pawl.workspace.leftovers import remove

# Package managers fill these from what is committed.
INSTALLED = ("node_modules", ".venv", "venv", ".tox", ".nox", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".bundle")
CACHES = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
    *("*.tsbuildinfo", ".DS_Store", ".pawl-*.tmp"),
)
# These stay out of commits even where .gitignore does not name them.
LITTER = (*CACHES, "*.egg-info", ".venv", ".tox", "node_modules")
BUILD_MANIFESTS = ("Cargo.toml", "pom.xml", "build.sbt")  # beside one of these, target/ is the compiler's
MOST_FILES, MOST_BYTES = 5_000, 100_000_000  # a file or folder over either is large


def is_installed(path: Path) -> bool:
    return path.name in INSTALLED or os.path.exists(path / "pyvenv.cfg")


def is_compiled(path: Path) -> bool:
    return path.name == "target" and any(path.with_name(name).exists() for name in BUILD_MANIFESTS)


def is_cache(path: Path) -> bool:
    return is_compiled(path) or globs.matches(CACHES, path.name)


def is_litter(root: Path, path: str) -> bool:
    return globs.matches(LITTER, path) or any(is_compiled(root / folder) for folder in Path(path).parents)


def inside(path: str, entries: Collection[str]) -> bool:
    """Whether `path` is one of `entries`, or lies in one of them."""
    return path.rstrip("/") in entries or any(path[:cut] in entries for cut, mark in enumerate(path) if mark == "/")


def is_behind_link(root: Path, path: str) -> bool:
    """Whether a folder between `root` and `path` is a symlink."""
    return any((root / above).is_symlink() for above in Path(path).parents[:-1])


def is_file_or_link(root: Path, path: str) -> bool:
    return ((root / path).is_symlink() or (root / path).is_file()) and not is_behind_link(root, path)


def is_same_file(first: Path, second: Path, path: str) -> bool:
    """Whether two folders have the same at `path`: a link's target, a file's bytes and mode, or neither."""
    found = [root / path for root in (first, second) if is_file_or_link(root, path)]
    if len(found) < 2:
        return not found
    one, other = found
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and os.readlink(one) == os.readlink(other)
    filecmp.clear_cache()  # which goes by size and time
    return one.stat().st_mode == other.stat().st_mode and filecmp.cmp(one, other, shallow=False)


def walk(root: Path, path: str) -> Iterator[str]:
    """`path` and all below it, each folder before its content. Installed folders and caches are not entered."""
    yield path
    full = root / path
    if _is_folder(full) and not (is_installed(full) or is_cache(full)) and os.access(full, os.R_OK | os.X_OK):
        for name in sorted(os.listdir(full)):
            yield from walk(root, f"{path}/{name}")


def is_large(root: Path, path: str) -> bool:
    size = 0
    for count, each in enumerate(walk(root, path)):
        size += (root / each).lstat().st_size
        if count > MOST_FILES or size > MOST_BYTES:
            return True
    return False


def copy(source: Path, root: Path, path: str) -> None:
    """Make `root/path` a copy of one file or link, or an empty folder. Nothing is written through a link."""
    target = root / path
    if any(os.path.lexists(root / up) and not _is_folder(root / up) for up in Path(path).parents):
        return
    if not (_is_folder(source) and _is_folder(target)):
        delete(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_folder(source):
        target.mkdir(exist_ok=True)
    elif source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)


def prune(root: Path, paths: Iterable[str], whole: Collection[str], kept: Collection[str]) -> list[str]:
    """Remove `paths`, except the folders in `whole` with all they hold, and `kept`. Returns what was removed."""
    above = {str(folder) for path in (*whole, *kept) for folder in Path(path).parents}
    removed, pending = [], [path.rstrip("/") for path in paths]
    for path in pending:
        if path in whole or (_is_folder(root / path) and is_compiled(root / path)):
            continue
        if _is_folder(root / path) and (path in above or path in kept):
            pending += [f"{path}/{name}" for name in os.listdir(root / path)]
        elif path not in kept:
            delete(root / path)
            removed.append(path)
    return removed


def delete(path: Path) -> None:
    if os.path.lexists(path) and not os.access(path.parent, os.W_OK):
        path.parent.chmod(path.parent.stat().st_mode | 0o700)
    if _is_folder(path):
        remove(path)
    else:
        path.unlink(missing_ok=True)


def remove_empty_folders(root: Path, path: str) -> None:
    """Those between `root` and `path`, as git does after it has deleted a file."""
    with suppress(OSError):
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()


def relocate(text: str, old: Path, new: Path) -> str:
    """`text` with each path into the folder `old` leading into `new`."""
    return re.sub(rf"{re.escape(str(old))}(?![\w.-])", lambda _: str(new), text)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
