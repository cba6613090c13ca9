"""The user's branch, which only ever moves by fast-forward, and the commits that wait for it on pawl/work."""

import hashlib
import json
import os
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pawl.core.text import some, write_atomic
from pawl.workspace.disk import NO_SPACE
from pawl.workspace.fast_forward import all_or_nothing
from pawl.workspace.git import LOCK_PATIENCE, LOCKED, Conflict, GitError, Repo, run_git
from pawl.workspace.places import state_dir

if TYPE_CHECKING:
    from filelock import BaseFileLock

WORK = "refs/heads/pawl/work"
UNDER_WAY = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
# These override settings of the user's that would make it more than a fast-forward, or let it lose a file.
FAST_FORWARD = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")


def short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


def work_branch_lock(root: Path) -> "BaseFileLock":
    """A run holds this except while it waits for its sessions. Only then may `pawl reject` add to its commits."""
    from filelock import FileLock

    return FileLock(state_dir(root) / "work-branch-lock")


class Branch:
    """The branch that the user is on when it is made. They may commit, merge and switch at any time after that."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.ref = repo.branch() or _being_rebased(repo)  # empty on a detached HEAD
        self.refusal = ""  # why the last fast-forward was not made
        self._head = repo.resolve(self.ref or "HEAD")
        self._owner = self.ref or str(repo.git_dir)
        self._folder = repo.common_dir / "pawl/waiting"
        record = self._find_record()
        self.work_ref: str = record.get("on", "")
        self.bases: list[str] = record.get("bases", [])  # the commits of the user's that Pawl has built on
        self.seen = ""  # where `work_ref` was last seen

    def head(self) -> str:
        """Its commit. A detached HEAD is followed for as long as it only moves forward."""
        if self.ref:
            self._head = self.repo.resolve(self.ref) or self._head
        elif not self.repo.branch() and self.repo.is_ancestor(self._head, now := self.repo.resolve("HEAD")):
            self._head = now
        return self._head

    def is_shown(self) -> bool:
        """Whether the user's tree shows this branch, with no merge or rebase under way."""
        here = self.repo.branch() == self.ref and (bool(self.ref) or self.head() == self.repo.resolve("HEAD"))
        return here and not any((self.repo.git_dir / name).exists() for name in UNDER_WAY)

    def parked(self) -> str:
        self.seen = self.repo.resolve(self.work_ref) if self.work_ref else ""
        return self.seen

    def waiting(self) -> list[str]:
        """The commits on the work branch that the user's branch lacks, oldest first."""
        return self._lacking(parked, self.bases) if (parked := self.parked()) else []

    def _lacking(self, parked: str, bases: list[str]) -> list[str]:
        known = [f"^{commit}" for commit in (self.head(), *bases) if commit]
        return self.repo.git("rev-list", "--reverse", "--first-parent", "--ignore-missing", parked, *known).split()

    def park(self, commit: str, base: str) -> None:
        """Keep `commit` on the work branch. If the user is on that, or has just moved it, another name is taken."""
        from filelock import FileLock

        expected = self.seen
        moves = commit != self.parked()
        with FileLock(self._folder / "lock"):  # a run of another kit or work tree may be choosing a name too
            if moves and (not self.work_ref or self.seen not in ("", expected) or self._is_checked_out(self.work_ref)):
                self._record_file().unlink(missing_ok=True)
                self.work_ref, self.seen = self._free_name(), ""
            self.bases = [*(known for known in self.bases if known != base), base]
            record = {"for": self._owner, "folder": self.repo.prefix, "on": self.work_ref, "bases": self.bases}
            write_atomic(self._record_file(), json.dumps(record).encode())
        if moves:
            self.repo.git("update-ref", "--create-reflog", "-m", "pawl", self.work_ref, commit, self.seen)
            self.seen = commit

    def unpark(self) -> None:
        """Nothing waits any longer. A work branch that the user is on, or has just moved, is left to them."""
        expected = self.seen
        if expected and self.parked() == expected and not self._is_checked_out(self.work_ref):
            self.repo.git("update-ref", "-d", self.work_ref, expected)
        self._record_file().unlink(missing_ok=True)
        self.work_ref, self.bases, self.seen = "", [], ""

    def fast_forward(self, old: str, new: str, uncommitted: Collection[str] = ()) -> bool:
        """Move the branch from `old` to `new`, which holds the user's own version of the `uncommitted` paths."""
        deadline = time.monotonic() + LOCK_PATIENCE
        while True:  # whoever holds a lock may be switching or committing, so each try looks at the branch again
            try:
                self.refusal = self._try_fast_forward(old, new, uncommitted)
            except GitError as error:
                if LOCKED.search(error.said) and time.monotonic() < deadline:
                    time.sleep(0.1)
                    continue
                self.refusal = self._explain(error)
                if NO_SPACE.search(error.said):
                    raise
            return not self.refusal

    def _try_fast_forward(self, old: str, new: str, uncommitted: Collection[str]) -> str:
        if (head := self.head()) and self.repo.is_ancestor(new, head):
            return ""
        if head and self.ref and not self.repo.resolve(self.ref):
            return f"{short(self.ref)} has been renamed or deleted."
        if head != old or not self.repo.is_ancestor(head, new):
            return "Your branch has moved, and they are not proven on top of it."
        if self.is_shown():
            self._merge(head, new, uncommitted)
        elif self.ref:  # git refuses this if the branch is checked out or being rebased anywhere
            self.repo.git("fetch", "--no-write-fetch-head", "--no-recurse-submodules", ".", f"{new}:{self.ref}")
        else:
            return "HEAD has moved elsewhere."
        return ""

    def _merge(self, head: str, commit: str, uncommitted: Collection[str]) -> None:
        """git merges over an uncommitted file only if the index already has the version that is coming."""
        once = partial(run_git, self.repo.top.root, patience=0, env={"GIT_REFLOG_ACTION": "pawl"})
        if uncommitted:
            index = once("write-tree").decode().strip()
            staged = self.repo.changes(self.repo.tree(head), index).keys() & self.repo.changes(index, commit).keys()
            if not staged.isdisjoint(uncommitted):  # a version that is neither committed nor on disk
                self.repo.git(
                    "update-ref", f"refs/pawl/staged/{index[:12]}", self.repo.store(index, head, "Your index")
                )
            paths = os.fsencode("\0".join(map(self.repo.from_top, uncommitted)))
            options = ("-q", "--pathspec-file-nul", "--pathspec-from-file=-")
            once("--literal-pathspecs", "reset", *options, commit, stdin=paths)
        with all_or_nothing(self.repo.top, head, commit):
            once("merge", "--quiet", *FAST_FORWARD, commit)

    def _explain(self, error: GitError) -> str:
        if files := [line.strip() for line in error.said.splitlines() if line.startswith("\t")]:
            return f"They would overwrite your uncommitted {some(files)}."
        if self.repo.branch() == self.ref and not self.is_shown():
            return "A merge or the like is under way."
        return f"git would not move your branch ({' '.join(error.said.splitlines()[:1])})."

    def _is_checked_out(self, ref: str) -> bool:
        return bool(self.repo.git("for-each-ref", "--format=%(worktreepath)", ref).strip())

    def _free_name(self) -> str:
        first = "refs/heads/pawl-work" if self.repo.resolve("refs/heads/pawl") else WORK  # git cannot have both
        claimed = [record["on"] for record in self._records()]
        names = (f"{first}-{number}" if number > 1 else first for number in count(1))
        return next(name for name in names if name not in claimed and not self.repo.resolve(name))

    def _record_file(self) -> Path:
        return self._folder / f"{hashlib.sha256(self.work_ref.encode()).hexdigest()[:16]}.json"

    def _records(self) -> list[dict[str, Any]]:
        """One for each work branch: whose commits it holds, and what they were built on."""
        records = []
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):  # a run in another work tree has just removed it
                records.append(json.loads(file.read_text()))
        return records

    def _find_record(self) -> dict[str, Any]:
        """This branch's own, or else one that a renamed or deleted branch has left to it."""
        records = [record for record in self._records() if record.get("folder", "") == self.repo.prefix]
        own = [record for record in records if record["for"] == self._owner]
        return own[0] if own else next(filter(self._inherits, records), {})

    def _inherits(self, record: dict[str, Any]) -> bool:
        if not (self.ref and self._head and record["for"].startswith("refs/")) or self.repo.resolve(record["for"]):
            return False
        renamed = f"renamed {record['for']} to "
        if renamed in self.repo.git("reflog", "--format=%gs", self.ref, check=False):
            return True
        return renamed not in self.repo.git("reflog", "--format=%gs", "--branches", check=False) and self._fits(record)

    def _fits(self, record: dict[str, Any]) -> bool:
        """Whether its commits apply to the user's files. Work on a feature that this list lacks does not."""
        if not ((parked := self.repo.resolve(record["on"])) and (commits := self._lacking(parked, record["bases"]))):
            return False
        base = self.repo.tree(self.repo.resolve(f"{commits[0]}^"))
        on_disk = self.repo.with_files(self._head, self.repo.changes(base, parked))  # the list may be uncommitted
        try:
            self.repo.with_change(on_disk, base, parked)
        except Conflict:
            return False
        return True


def _being_rebased(repo: Repo) -> str:
    files = [repo.git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply")]
    names = [file.read_text().strip() for file in files if file.exists()]
    return next((name for name in names if name.startswith("refs/")), "")
