"""The user's branch, which only ever moves by fast-forward, and the commits that wait for it on pawl/work."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from itertools import count

from pawl.core.text import some, write_atomic
from pawl.workspace.git import GitError, Repo

WORK = "refs/heads/pawl/work"
UNDER_WAY = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
# These override settings of the user's that would make it more than a fast-forward, or let it lose a file.
FAST_FORWARD = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")


def short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


class Branch:
    """The branch that the user is on when it is made. They may commit, merge and switch at any time after that."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.ref = repo.branch() or _being_rebased(repo)  # empty on a detached HEAD
        self.refusal = ""  # why the last fast-forward was not made
        self._head = repo.resolve(self.ref or "HEAD")
        key = hashlib.sha256((self.ref or str(repo.git_dir)).encode(errors="replace")).hexdigest()[:16]
        self._file = repo.common_dir / "pawl/waiting" / f"{key}.json"
        record = json.loads(self._file.read_text()) if self._file.exists() else {}
        self.work_ref: str = record.get("on") or self._unclaimed_work()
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
        if not (parked := self.parked()):
            return []
        known = [f"^{commit}" for commit in (self.head(), *self.bases) if commit]
        return self.repo.git("rev-list", "--reverse", "--first-parent", "--ignore-missing", parked, *known).split()

    def park(self, commit: str, base: str) -> None:
        """Keep `commit` on the work branch. If the user is on that, or has just moved it, another name is taken."""
        expected = self.seen
        if commit == self.parked():
            return
        if not self.work_ref or self.seen not in ("", expected) or self._is_checked_out(self.work_ref):
            names = (f"{WORK}-{number}" if number > 1 else WORK for number in count(1))
            self.work_ref, self.seen = next(name for name in names if self._is_free(name)), ""
        self.bases = [*(known for known in self.bases if known != base), base]
        write_atomic(self._file, json.dumps({"on": self.work_ref, "bases": self.bases}).encode())
        self.repo.git("update-ref", "--create-reflog", "-m", "pawl", self.work_ref, commit, self.seen)
        self.seen = commit

    def unpark(self) -> None:
        """Nothing waits any longer. A work branch that the user is on, or has just moved, is left to them."""
        expected = self.seen
        if expected and self.parked() == expected and not self._is_checked_out(self.work_ref):
            self.repo.git("update-ref", "-d", self.work_ref, expected)
        self._file.unlink(missing_ok=True)
        self.work_ref, self.bases, self.seen = "", [], ""

    def fast_forward(self, commit: str, uncommitted: Collection[str] = ()) -> bool:
        """Move the branch to `commit` if git allows. It holds the user's own version of the `uncommitted` paths."""
        head, self.refusal = self.head(), ""
        if head and self.repo.is_ancestor(commit, head):
            return True
        try:
            if not self.repo.is_ancestor(head, commit):
                self.refusal = "It has moved, and the commits do not hold on top of it."
            elif self.is_shown():
                self._merge(commit, uncommitted)
            elif self.ref:  # git refuses this if the branch is checked out or being rebased anywhere
                self.repo.git("fetch", "--no-write-fetch-head", "--no-recurse-submodules", ".", f"{commit}:{self.ref}")
            else:
                self.refusal = "HEAD has moved elsewhere."
        except GitError as error:
            if files := [line.strip() for line in error.said.splitlines() if line.startswith("\t")]:
                self.refusal = f"They would overwrite your uncommitted {some(files)}."
            elif self.repo.branch() == self.ref and not self.is_shown():
                self.refusal = "A merge or the like is under way."
            else:
                self.refusal = f"git would not move your branch ({error.said.splitlines()[0]})."
        return not self.refusal

    def _merge(self, commit: str, uncommitted: Collection[str]) -> None:
        """git merges over an uncommitted file only if the index already has the version that is coming."""
        if uncommitted:
            paths = ("--pathspec-file-nul", "--pathspec-from-file=-")
            self.repo.git("--literal-pathspecs", "reset", "--quiet", *paths, commit, stdin="\0".join(uncommitted))
        self.repo.git("merge", "--quiet", *FAST_FORWARD, commit, env={"GIT_REFLOG_ACTION": "pawl"})

    def _is_checked_out(self, ref: str) -> bool:
        return bool(self.repo.git("for-each-ref", "--format=%(worktreepath)", ref).strip())

    def _is_free(self, ref: str) -> bool:
        return not self.repo.resolve(ref) and ref not in self._claimed()

    def _claimed(self) -> list[str]:
        """The work branches of the user's other branches."""
        claimed = []
        for file in self._file.parent.glob("*.json"):
            with suppress(FileNotFoundError):
                claimed += [json.loads(file.read_text())["on"]] if file != self._file else []
        return claimed

    def _unclaimed_work(self) -> str:
        """0.1.0 kept no record of whose commits pawl/work held."""
        return WORK if self.ref != WORK and self.repo.resolve(WORK) and WORK not in self._claimed() else ""


def _being_rebased(repo: Repo) -> str:
    files = [repo.git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply")]
    names = [file.read_text().strip() for file in files if file.exists()]
    return next((name for name in names if name.startswith("refs/")), "")
