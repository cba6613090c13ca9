"""The files of a checkout. One rule keeps it safe: save the work under a ref, then overwrite freely.

Its folder holds the worktree, a record, a copy of the untracked files as init.sh left them, and an index that no
session can reach, so that nothing done to git's own index can hide a change.
"""

import json
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace import disk, git_files, untracked
from pawl.workspace.builds import Builds
from pawl.workspace.git import GitError, Repo
from pawl.workspace.leaks import without_leaks
from pawl.workspace.untracked import inside, is_litter

SAVED_WORK = "Work on "  # begins the subject of saved work, which git repeats in conflict markers


@dataclass
class Record:
    """What must outlast a kill. `root` is the worktree's top, and the paths in the lists start there."""

    git_dir: str
    root: str
    head: str = ""
    tree: str = ""  # what was last shown
    ref: str = ""  # where the files are to be saved; set only while they are a session's work
    holder: str = ""  # the feature that was last built here
    seeded: list[str] = field(default_factory=list)
    unwatched: list[str] = field(default_factory=list)  # tracked files of which it has the user's local version
    whole: list[str] = field(default_factory=list)  # untracked folders with no pristine copy: installed or large
    manifests: str = ""  # a hash of the manifests that the installed folders are for
    copied: dict[str, int] = field(default_factory=dict)  # installed folders that are copies of the user's, and when
    compiled: list[str] | None = None  # the suffixes of what init.sh has been seen to compile, once it has been watched


def read_record(folder: Path) -> Record | None:
    if not (folder / "record.json").exists():
        return None
    stored = json.loads((folder / "record.json").read_text())
    return Record(**{each.name: stored[each.name] for each in fields(Record) if each.name in stored})


def find_record(user: Repo, folder: Path) -> Record | None:
    """That of the worktree which an earlier run left in `folder`, if git still knows it.

    One whose tree has been deleted is made afresh. Saved, it would count as work that removes every file.
    """
    if not (record := read_record(folder)) or not Path(record.root).is_dir():
        return None
    if (Path(record.git_dir), Path(record.root)) not in [entry[:2] for entry in git_files.registered(user)]:
        return None
    (folder / "index.lock").unlink(missing_ok=True)  # only a killed run can have left it
    return record


def add_worktree(user: Repo, folder: Path, commit: str) -> Record:
    untracked.delete(folder)
    folder.mkdir(mode=0o700, parents=True)
    root = folder / "tree" / user.top.root.name  # some tools name a project after its folder
    return Record(str(git_files.add(user.top, root, commit)), str(root))


class Worktree:
    """It holds the whole repository, as `top`. `root` and `repo` are the kit's folder, where returned paths start."""

    def __init__(self, user: Repo, folder: Path, record: Record) -> None:
        self.user, self.folder, self.record = user, folder, record
        self.root = Path(record.root, user.prefix)
        self.pristine = folder / "pristine"
        own = {"GIT_DIR": record.git_dir, "GIT_WORK_TREE": record.root, "GIT_INDEX_FILE": str(folder / "index")}
        self.repo = Repo(self.root, own | git_files.offline(user))
        self.top = self.repo.top
        self.builds = Builds(self.top.root, folder / "builds")
        self.dropped: list[str] = []  # the files that were deleted to free the disk
        self._stamps: dict[str, tuple[int, int]] = {}  # of the pristine files as they were put in the tree

    def write_record(self) -> None:
        write_atomic(self.folder / "record.json", json.dumps(asdict(self.record)).encode())

    def reset_to(self, head: str, tree: str = "") -> list[str]:
        """Hold `head`, with `tree` as uncommitted changes on it, and no other file but the pristine ones.

        Returns the untracked paths that were removed.
        """
        self.save()
        self.record.head, self.record.tree = head, self.top.tree(tree or head)
        self.write_record()
        git_files.reset_git_dir(self.top.root, self.top.git_dir, head)
        self._read_tree(self.record.tree)
        removed = self._reset_untracked()
        self.root.mkdir(parents=True, exist_ok=True)  # the commit may be older than the kit's folder
        if self.repo.prefix:
            untracked.delete(self.root / ".git")  # git does not list one that a session has made here
        git_files.fill_submodules(self.top, self.user.top.root)
        shutil.copy2(self.folder / "index", self.top.git_dir / "index")
        if self.record.tree != self.top.tree(head):
            Repo(self.top.root).git("read-tree", "--reset", head)
        return [self.repo.relative(path) for path in removed]

    def track(self, ref: str) -> None:
        """From now on the files are work, and go under `ref` before anything overwrites them, even after a kill."""
        self.record.ref = ref
        self.write_record()
        if ref and not self.builds.are_sessions:
            self.builds.use_sessions(self.top.paths("ls-files", "--others", "--directory"))

    def save(self) -> str:
        """Put the work under its ref, or delete the ref if there is no work. Returns the work's tree."""
        if disk.is_full(self.folder):
            self._drop_huge_files()
        if not self.record.ref:
            return ""
        started = time.time() - 1  # a file's time is coarser than the clock
        try:
            return self._save(self.record.ref)
        except GitError as error:
            if not disk.NO_SPACE.search(error.said):
                raise
            disk.delete_unfinished_objects(self.top.common_dir, started)
            if not self._drop_huge_files():
                raise
            return self._save(self.record.ref)

    def _drop_huge_files(self) -> list[str]:
        """Those written since the record was. A tracked one goes back to what it was."""
        record = self.folder / "record.json"
        dropped = disk.delete_huge_files(self.top.root, record.stat().st_mtime) if record.exists() else []
        for path in dropped:
            self.top.git("checkout-index", "--", path, check=False)
        self.dropped += map(self.repo.relative, dropped)
        return dropped

    def _save(self, ref: str) -> str:
        tree = self.snapshot()
        if tree == self.top.tree(self.record.head):
            self.top.git("update-ref", "-d", ref)
        else:
            shareable = without_leaks(self.user, self.record.head, tree)  # saved work may be sent elsewhere
            commit = self.top.store(shareable, self.record.head, f"{SAVED_WORK}{self.record.holder}")
            self.top.git("update-ref", ref, commit)
        self.track("")
        return tree

    def snapshot(self) -> str:
        """The tree that a commit of the files would have."""
        self.top.git("read-tree", "--reset", self.record.tree)
        kept, whole = set(self._pristine_paths()), set(self.record.whole)
        others = self.top.paths("ls-files", "--others", "--exclude-standard")
        new = [path for path in others if not (path in kept or inside(path, whole) or is_litter(self.top.root, path))]
        if nested := [path for path in new if path.endswith("/")]:  # git cannot add another repository's files
            for path in nested:
                untracked.delete(self.top.root / path / ".git")
            return self.snapshot()
        changed = [path for path in self.top.paths("ls-files", "--modified") if path not in self.record.unwatched]
        for file in [self.top.root / path for path in (*changed, *new)]:
            if file.is_file() and not os.access(file, os.R_OK):
                file.chmod(file.stat().st_mode | 0o400)
        return self.top.stage([*changed, *new])

    def changed_paths(self) -> list[str]:
        return list(self.repo.changes(self.record.head, self.snapshot()))

    def undo_since(self, tree: str) -> None:
        """Put the work back as the snapshot `tree` has it. Ignored files stay."""
        if self.snapshot() != tree:
            self._read_tree(tree)
            for path in self.record.unwatched:
                untracked.copy(self.pristine / path, self.top.root, path)

    def merge(self, onto: str, commit: str) -> tuple[str, list[str]]:
        """The tree that results from making a commit's change on `onto`, and the files with conflict markers."""
        if self.top.tree(f"{commit}^") == self.top.tree(onto):
            return self.top.tree(commit), []
        self.reset_to(onto)
        self._read_tree(onto)  # without the user's local versions, which git would not merge over
        conflicts = []
        try:
            self.top.git("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", commit)
        except GitError:
            if not (conflicts := self.top.paths("diff", "--name-only", "--diff-filter=U")):
                raise
        return self.top.stage(conflicts), [self.repo.relative(path) for path in conflicts]

    def exposed(self) -> list[str]:
        """The user's ignored files that git does not ignore in the tree that is shown."""
        others = self.top.paths("ls-files", "--others", "--exclude-standard")
        return sorted(map(self.repo.relative, set(others).intersection(self.record.seeded)))

    def take_stock(self) -> None:
        """Keep the untracked files as they are now, for every later `reset_to` to restore."""
        untracked.delete(self.pristine)
        self.record.whole = []
        seeded = {str(folder) for path in self.record.seeded for folder in (path, *Path(path).parents)}
        for entry in [entry.rstrip("/") for entry in self.top.paths("ls-files", "--others", "--directory")]:
            if entry not in seeded and untracked.is_large(self.top.root, entry):
                self.record.whole.append(entry)
                continue
            for path in untracked.walk(self.top.root, entry):
                if untracked.is_installed(self.top.root / path):
                    self.record.whole.append(path)
                elif not untracked.is_cache(self.top.root / path):
                    self._keep(path)
        for path in self.record.unwatched:
            self._keep(path)
        self.write_record()

    def _keep(self, path: str) -> None:
        untracked.copy(self.top.root / path, self.pristine, path)
        self._stamps[path] = stamp(self.top.root / path)

    def _pristine_paths(self) -> list[str]:
        names = sorted(os.listdir(self.pristine)) if self.pristine.exists() else []
        return [path for name in names for path in untracked.walk(self.pristine, name)]

    def _reset_untracked(self) -> list[str]:
        kept = self._pristine_paths()
        tracked = set(self.top.paths("ls-files")).difference(self.record.unwatched) if kept else set()
        others = self.top.paths("ls-files", "--others", "--directory")
        if self.builds.are_sessions:
            self.builds.use_proofs(others)
        removed = untracked.prune(self.top.root, others, set(self.record.whole), set(kept))
        for path in kept:
            if path not in tracked and self._stamps.get(path) != stamp(self.top.root / path):
                untracked.copy(self.pristine / path, self.top.root, path)
                self._stamps[path] = stamp(self.top.root / path)
        return removed

    def _read_tree(self, tree: str) -> None:
        try:
            self.top.git("read-tree", "--reset", "-u", tree)
        except GitError:  # a session or a test may have made a folder read-only
            for folder, _, _ in os.walk(self.top.root):
                with suppress(OSError):
                    os.chmod(folder, os.stat(folder).st_mode | 0o700)
            self.top.git("read-tree", "--reset", "-u", tree)


def stamp(path: Path) -> tuple[int, int]:
    """Any write changes this, and unlike the modification time it cannot be set back."""
    try:
        status = path.lstat()
    except OSError:
        return 0, 0
    return status.st_ino, status.st_ctime_ns
