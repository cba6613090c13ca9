"""Moving the user's branch and files together. git rewrites files one by one, and leaves them so if it dies halfway.

So each file that it will replace is kept first, as a hard link. Putting those back needs no room on the disk.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pawl.core.text import write_atomic
from pawl.workspace.git import LOCKED, GitError, Repo
from pawl.workspace.places import git_dir, top_of
from pawl.workspace.untracked import delete, is_behind_link, is_file_or_link, is_same_file, remove_empty_folders

if TYPE_CHECKING:
    from filelock import BaseFileLock

KEPT = "pawl/fast-forward"  # in the work tree's git directory: `move.json`, and the user's `files`


@contextmanager
def all_or_nothing(top: Repo, old: str, new: str) -> Iterator[None]:
    """For the git command that moves the work tree `top` from the commit `old` to `new`."""
    folder = top.git_dir / KEPT
    with _lock(top):
        _undo(top)
        for path in top.changes(top.tree(old), new):
            if is_file_or_link(top.root, path):
                _keep(top.root / path, folder / "files" / path)
        write_atomic(folder / "move.json", json.dumps({"old": old, "new": new}).encode())
        try:
            yield
        except GitError as error:
            if LOCKED.search(error.said) and "index.lock" in error.said:  # any change is the work of the lock's holder
                (folder / "move.json").unlink()
            raise
        else:
            (folder / "move.json").unlink()
        finally:
            _undo(top)


def undo_unfinished(root: Path) -> None:
    """After a kill. Call it before reading any file of the tree."""
    if (own := git_dir(root)) and (own / KEPT).exists():
        with _lock(top := Repo(top_of(root))):
            _undo(top)


def _lock(top: Repo) -> "BaseFileLock":
    """The kits of one work tree share it."""
    from filelock import FileLock

    return FileLock(top.git_dir / f"{KEPT}-lock")


def _keep(file: Path, kept: Path) -> None:
    kept.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(file, kept, follow_symlinks=False)
    except OSError:  # the git directory is on another disk, or this one has no links
        shutil.copy2(file, kept, follow_symlinks=False)


def _undo(top: Repo) -> None:
    folder = top.git_dir / KEPT
    if (folder / "move.json").exists():
        move = json.loads((folder / "move.json").read_text())
        _wait_for_git(move["new"])
        _put_back(top, move["old"], move["new"], folder / "files")
        (folder / "move.json").unlink()
    delete(folder)


def _wait_for_git(commit: str) -> None:
    """git outlives a Pawl that is killed, and may yet finish."""
    import psutil

    processes = psutil.process_iter(["cmdline"])
    psutil.wait_procs([each for each in processes if {"--ff-only", commit} <= set(each.info["cmdline"] or ())])


def _put_back(top: Repo, old: str, new: str, kept: Path) -> None:
    """A path that has been committed or edited since is the user's, and stays."""
    before = top.tree(old)
    moved = top.changes(before, new).keys() - top.changes(before, top.tree(top.resolve("HEAD"))).keys()
    changed = [path for path in sorted(moved) if not is_same_file(top.root, kept, path)]
    written = [path for path in changed if is_file_or_link(top.root, path) and _is_start_of(top, new, path)]
    _remove_dead_lock(top, written)
    for path in written:
        (top.root / path).unlink()
        remove_empty_folders(top.root, path)
    for path in [path for path in changed if is_file_or_link(kept, path)]:
        if not os.path.lexists(top.root / path) and not is_behind_link(top.root, path):
            (top.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(kept / path, top.root / path)
    _unstage(top, before, new, moved)


def _is_start_of(top: Repo, commit: str, path: str) -> bool:
    """Whether the file is what git writes for `commit`, whole or cut short."""
    file = top.root / path
    if not top.resolve(f"{commit}:{path}"):
        return False
    if file.is_symlink():
        return top.content(commit, path) == os.fsencode(os.readlink(file))
    return top.raw("cat-file", "--filters", f"{commit}:{path}", check=False).startswith(file.read_bytes())


def _remove_dead_lock(top: Repo, written: list[str]) -> None:
    """git held the index's lock while it wrote those files. A lock that is no newer than they are is that one."""
    lock = top.git_dir / "index.lock"
    with suppress(FileNotFoundError):
        if any(lock.stat().st_mtime_ns <= (top.root / path).lstat().st_mtime_ns for path in written):
            lock.unlink()


def _unstage(top: Repo, before: str, new: str, paths: set[str]) -> None:
    """git writes the index whole, after the files and before the branch."""
    if paths and paths.isdisjoint(top.paths("diff-index", "--cached", "--name-only", "--no-renames", new)):
        options = ("-q", "--pathspec-file-nul", "--pathspec-from-file=-")
        top.git("--literal-pathspecs", "reset", *options, before, stdin="\0".join(paths))
