"""Files that git ignores: keeping litter out of commits, and a session's own out of its proof."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.kept import move
from pawl.workspace.places import common_git_dir, state_dir

HEADING = "# Added by Pawl: caches and installed dependencies, which must not reach its commits."
LITTER = (
    *("__pycache__/", "*.pyc", "*.egg-info/", ".venv/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
    *(".hypothesis/", ".tox/", ".coverage", "node_modules/", "*.tsbuildinfo", ".DS_Store", ".pawl-*.tmp"),
)
# Package managers fill these from what is committed, and a proof cannot run without them.
INSTALLED = ("node_modules", ".venv", "venv", ".tox", ".yarn", ".pnp.cjs")
BUILD_MANIFESTS = ("Cargo.toml", "pom.xml", "build.sbt")  # beside one of these, target/ is the compiler's
MOST_FILES = 20_000  # an ignored folder larger than this is taken for data and not watched


def exclude_litter(root: Path) -> None:
    """Through .git/info/exclude, which is local: the repository's own .gitignore is the user's to write."""
    path = (common_git_dir(root) or root) / "info/exclude"
    present = path.read_bytes() if path.exists() else b""
    wanted = [HEADING, *LITTER, *(["target/"] if (root / "Cargo.toml").exists() else [])]
    if missing := [line.encode() for line in wanted if line.encode() not in present.splitlines()]:
        write_atomic(path, b"\n".join([*present.splitlines(), *missing, b""]))


def inside(path: str, entries: Iterable[str]) -> bool:
    """Whether `path` is one of `entries`, or in one of its folders, which end in a slash."""
    known = entries if isinstance(entries, set | frozenset) else set(entries)
    return path in known or any(path[: cut + 1] in known for cut, letter in enumerate(path) if letter == "/")


def files_in(root: Path, entries: Iterable[str]) -> set[str]:
    """The files behind git's list of ignored entries, installed dependencies aside."""
    found: set[str] = set()
    for entry in entries:
        if not (is_installed(entry) or _is_compiled(root / entry)):
            files = list(islice(_walk(root, entry), MOST_FILES + 1))
            found.update(files if len(files) <= MOST_FILES else ())
    return found


def made_by_sessions(root: Path, new: Iterable[str] = ()) -> list[str]:
    """Record `new`, and list the ignored files that sessions have made. One that the user has touched is theirs."""
    record = state_dir(root) / "made.json"
    known = json.loads(record.read_text()) if record.exists() else {}
    made = {path: time for path, time in known.items() if _modified(root / path) == time}
    made |= {path: time for path in new if (time := _modified(root / path))}
    if made != known:
        write_atomic(record, json.dumps(made).encode())
    return sorted(made)


def hide(root: Path, paths: Iterable[str]) -> None:
    for path in paths:
        move(root / path, state_dir(root) / "hidden" / path)


def put_back(root: Path) -> None:
    hidden = state_dir(root) / "hidden"
    for path in list(_walk(hidden, "./")):
        move(hidden / path, root / path)
    shutil.rmtree(hidden, ignore_errors=True)


def is_installed(path: str) -> bool:
    return any(part in INSTALLED or part.endswith(".egg-info") for part in path.split("/"))


def _is_compiled(path: Path) -> bool:
    return path.name == "target" and any(path.with_name(name).exists() for name in BUILD_MANIFESTS)


def _walk(root: Path, entry: str) -> Iterator[str]:
    if not entry.endswith("/"):
        yield entry
        return
    for folder, folders, files in os.walk(root / entry):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        yield from (os.path.relpath(os.path.join(folder, name), root) for name in (*files, *links))


def _modified(path: Path) -> int | None:
    return path.lstat().st_mtime_ns if os.path.lexists(path) else None
