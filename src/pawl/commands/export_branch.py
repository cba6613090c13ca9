"""The branch of an export. Pawl replaces its own commits there, and puts those that people have added back on top."""

import re
import textwrap
from collections.abc import Sequence

from pawl.commands.commits import Commit, log, parent_tree
from pawl.commands.export_copy import Step
from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.workspace.git import OUR_IDENTITY, Conflict, Repo

RECORDS = "refs/pawl/exported"  # for each branch, a commit that descends from all that Pawl has made for it
ELSEWHERE = "Nothing has changed. Export under another name."


class ExportBranch:
    def __init__(self, repo: Repo, name: str, base: str) -> None:
        if repo.git("check-ref-format", "--branch", name, check=False) != name:
            raise PawlError(f"git does not allow a branch called {name!r}.", "Use letters, digits and hyphens.")
        self.repo, self.name, self._base, self._ref = repo, name, base, f"refs/heads/{name}"
        if repo.branch() == self._ref:
            raise PawlError(f"You are on {name}.", "Switch to the branch that has the features, or give another name.")
        self._record_ref = f"{RECORDS}/{name.replace('%', '%25').replace('/', '%2F')}"
        self._record, self._old, self._exported = repo.resolve(self._record_ref), repo.resolve(self._ref), ""
        fetched = repo.resolve(f"refs/remotes/{push_remote(repo)}/{name}")
        self.pushed = fetched if self._is_ours(fetched) else ""  # the remote's commit, if a push may replace it

    def build(self, steps: Sequence[Step]) -> tuple[str, list[Commit]]:
        """The new tip, and the commits of people's that it holds."""
        tip, kept = self._base, []
        for step in steps:
            tip = self._commit(step.tree, tip, _message(step.commit), step.commit)
        self._exported = tip
        for commit in self._added():
            try:
                tree = self.repo.with_change(tip, parent_tree(self.repo, commit), commit.hash)
            except Conflict as conflict:
                problem = f'"{commit.subject}" was added to {self.name}, and conflicts in {some(conflict.paths)}.'
                raise PawlError(problem, f"{ELSEWHERE} Then `git cherry-pick {commit.hash[:8]}` there.") from None
            if tree != self.repo.tree(tip) or self.repo.tree(commit.hash) == parent_tree(self.repo, commit):
                tip = self._commit(tree, tip, self.repo.git("log", "-1", "--format=%B", commit.hash), commit)
                kept.append(commit)
        if self._old not in ("", tip):
            self._check_free()
        return tip, kept

    def move_to(self, tip: str) -> None:
        repo = self.repo
        if repo.resolve(self._ref) != self._old:
            raise PawlError(f"{self.name} has moved meanwhile.", "Run the same command again.")
        if tip != self._old:  # git refuses this if the branch is checked out or being rebased anywhere
            repo.git("branch", "--force", "--no-track", "--create-reflog", self.name, tip)
        if not (self._record and repo.is_ancestor(self._exported, self._record)):
            parents = [word for each in (self._exported, self._record) if each for word in ("-p", each)]
            record = repo.git("commit-tree", "--no-gpg-sign", *parents, repo.tree(""), stdin="Export", env=OUR_IDENTITY)
            repo.git("update-ref", self._record_ref, record)

    def _is_ours(self, tip: str) -> bool:
        """Whether it holds a commit of an earlier export, or has been merged since."""
        if not (tip and self._record):
            return False
        shared = self.repo.git("merge-base", tip, self._record, check=False)
        return not self.repo.is_ancestor(shared, self._base) or self.repo.is_ancestor(tip, self._base)

    def _check_free(self) -> None:
        if not self._is_ours(self._old):
            fix = "Give another name, or delete it."
            raise PawlError(f"There is a branch {self.name} already, with other commits.", fix)
        if place := self.repo.git("for-each-ref", "--format=%(worktreepath)", self._ref).strip():
            raise PawlError(f"{self.name} is checked out in {place}.", "Switch to another branch there first.")

    def _added(self) -> list[Commit]:
        """Here or on the remote. One that an earlier export has put back may be in both, under two hashes."""
        found: dict[tuple[str, ...], Commit] = {}
        for tip in filter(self._is_ours, [self._old, self.pushed]):
            added = [tip, f"^{self._base}", f"^{self._record}"]
            for merge in self.repo.git("rev-list", "--merges", *added).split():
                if self.repo.top.raw("diff-tree", "--cc", "--no-commit-id", merge).strip():
                    raise PawlError(f"The merge {merge[:8]} on {self.name} has changes of its own.", ELSEWHERE)
            for commit in log(self.repo, added):
                patch = self.repo.top.git("diff-tree", "--patch", "--binary", "--unified=0", commit.hash)
                content = self.repo.git("patch-id", "--stable", stdin=patch).partition(" ")[0]
                found.setdefault((*commit.author.values(), commit.message, content), commit)
        return list(found.values())

    def _commit(self, tree: str, parent: str, message: str, original: Commit) -> str:
        """A commit that the branch has already keeps its hash."""
        if tips := list(filter(None, [self.pushed, self._old])):
            for entry in self.repo.paths("log", "--format=%H%n%T%n%P%n%B", *tips, f"^{parent}", "--"):
                hash, *fields = entry.strip().split("\n", 3)
                if fields == [tree, parent, message.strip()]:
                    return hash
        return self.repo.commit_tree(tree, parent, message, original.author)


def push_remote(repo: Repo) -> str:
    """Empty if there is none."""
    remotes = repo.git("remote").split()
    names = remotes if len(remotes) == 1 else [repo.git("config", "remote.pushDefault", check=False), "origin"]
    return next((name for name in names if name in remotes), "")


def _message(commit: Commit) -> str:
    """Of Pawl's trailers only the flags stay. They go before any that a hook has added, such as Signed-off-by."""
    pairs = [f"{key}: {value}" for key in ("Flagged", "Reason") for value in commit.trailers.get(key, ())]
    if not pairs:
        return commit.message
    flags = "\n".join(textwrap.fill(pair, 80, subsequent_indent="  ", break_on_hyphens=False) for pair in pairs)
    text, _, last = commit.message.rpartition("\n\n")
    if text and re.fullmatch(r"([\w-]+: .*\n?)+", last):
        return f"{text}\n\n{flags}\n{last}"
    return f"{commit.message}\n\n{flags}"
