"""Making features' changes again on another base, without the commits around them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from pawl.commands.blocks import WITH_BLOCKS, without_block
from pawl.commands.commits import Commit, parent_tree
from pawl.commands.export_kit import with_memory, with_status
from pawl.commands.export_merged import Change, merged_into
from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.features.current import list_at, list_paths
from pawl.features.selection import with_dependencies
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.runner.messages import PLAN
from pawl.workspace.git import Conflict, Repo
from pawl.workspace.untracked import inside

LASTING = ("Flagged", "Reason", "Test-Change")  # trailers that stay true of a feature's work after a rework


class Step(NamedTuple):
    """A commit to be made."""

    commit: Commit
    tree: str


class Needs(Exception):
    """A change applies only after that of a feature which was not chosen."""

    def __init__(self, id: str) -> None:
        self.id = id


def copy_features(repo: Repo, base: str, name: str, commits: list[Commit], only: Sequence[str]) -> "Copier":
    """The features `only` and those that they need, or else all."""
    copier = Copier(repo, base, name)
    changes = [copier.change(commit) for commit in commits if copier.is_feature(commit)]
    merged, chosen = merged_into(repo, base, name, changes), set(only or (each.id for each in changes))
    while changes:
        listed = list_at(repo, name, changes[-1].commit.hash)
        chosen |= {each.id for each in with_dependencies(listed, chosen)}
        try:
            copier.take(commits, chosen, merged)
            break
        except Needs as needs:
            copier, chosen = Copier(repo, base, name), chosen | {needs.id}
    return copier


class Copier:
    """Of Pawl's files it copies status and memory, and those only to a base that has the kit."""

    def __init__(self, repo: Repo, base: str, name: str) -> None:
        self.repo, self.base, self.name, self._listed = repo, base, name, list_paths(repo.root, name)
        self.has_kit = all(repo.content(base, path) for path in ("agent.yaml", self._listed[0]))
        self.pawls = {"agent.yaml", ".pawl", *self._listed, *([] if repo.content(base, "init.sh") else ["init.sh"])}
        theirs = {path: repo.content(base, path) for path in WITH_BLOCKS if path in repo.entries(base)}
        self._with_blocks = set(WITH_BLOCKS) - {path for path, data in theirs.items() if without_block(data) != data}
        self.steps: list[Step] = []
        self.copied: list[Commit] = []
        self.merged: list[Commit] = []  # the base has their work
        self.passed_over: list[Change] = []  # of the features that were not chosen
        self._others: list[tuple[Commit, list[str]]] = []  # with the code that each changes
        self._before: dict[str, str] = {}  # for a file that commits left out have changed, a tree without the changes

    def is_feature(self, commit: Commit) -> bool:
        """One that does not change the list may be another kit's."""
        if "Proof" not in commit.trailers:
            return False
        return not self.repo.changes(f"{commit.hash}^", commit.hash).keys().isdisjoint(self._listed)

    def change(self, commit: Commit) -> Change:
        parent = parent_tree(self.repo, commit)
        paths = [path for path in self.repo.changes(parent, commit.hash) if not inside(path, self.pawls)]
        return Change(commit, parent, paths)

    def take(self, commits: list[Commit], chosen: Collection[str], merged: Collection[str]) -> None:
        for commit in commits:
            change = self.change(commit)
            if not self.is_feature(commit):
                self._before = dict.fromkeys(change.paths, change.parent) | self._before
                if change.paths and PLAN not in commit.subject:
                    self._others.append((commit, self.code_changes(change.parent, commit.hash)))
            elif commit.hash in merged:
                self._with_planned_tests(change)  # they were merged with it
                self.merged += [commit] if change.id in chosen else []
            elif change.id in chosen:
                self._copy(self._with_planned_tests(change))
            else:
                self.passed_over.append(change)

    def left_out(self) -> list[Commit]:
        return [commit for commit, paths in self._others if self._before.keys() & paths]

    def code_changes(self, old: str, new: str) -> list[str]:
        changed = self.repo.changes(self._stripped(old), self._stripped(new))
        return [path for path in changed if not inside(path, {*self.pawls, ".claude"})]

    def _with_planned_tests(self, change: Change) -> Change:
        """Tests that were committed ahead of the feature, as with the plan, join its commit."""
        commit, old = change.commit, change.parent
        needed = with_dependencies(list_at(self.repo, self.name, commit.hash), [change.id])
        named = [item for each in needed for item in each.evidence]  # a message names only the first few
        evidence = {split_id(item)[0].rstrip("/") for item in (*named, *commit.trailers.get("Evidence", ()))}
        sources = {path for path in evidence if path.endswith(".rs") and not is_test_file(path)}  # with tests inside
        for path in (tests := [path for path in self._before if inside(path, evidence - sources)]):
            old = self.repo.with_paths(old, self._before.pop(path), [path])
        return Change(commit, old, [*change.paths, *tests])

    def _copy(self, change: Change) -> None:
        commit, tip = change.commit, self.steps[-1].tree if self.steps else self.repo.tree(self.base)
        try:
            tree = self._applied(change, tip)
        except Conflict as conflict:
            raise self._refusal(commit, conflict.paths) from None
        if tree == tip:
            self.merged.append(commit)
            return
        self.copied.append(commit)
        own = [at for at, step in enumerate(self.steps) if step.commit.trailers["Feature"][0] == change.id]
        with suppress(Conflict):  # a rework that builds on a later feature's lines stays a commit of its own
            if own:
                self._fold(change, own[-1], tree)
                return
        self.steps.append(Step(commit, tree))

    def _fold(self, rework: Change, at: int, last_tree: str) -> None:
        """The commit keeps its first message, which is about the whole feature."""
        trees = [*(self._applied(rework, step.tree) for step in self.steps[at:-1]), last_tree]
        first, *later = (step.commit for step in self.steps[at:])
        old, new = first.trailers, rework.commit.trailers
        lasting = {key: list(dict.fromkeys([*old[key], *new.get(key, ())])) for key in LASTING if key in old}
        self.steps[at:] = map(Step, [first._replace(trailers=new | lasting), *later], trees)

    def _applied(self, change: Change, tree: str) -> str:
        repo, commit = self.repo, change.commit.hash
        new = repo.with_paths(change.parent, commit, change.paths)
        tree = repo.with_change(tree, self._stripped(change.parent), self._stripped(new))
        if not self.has_kit:
            return tree
        fork = repo.tree(repo.git("merge-base", commit, self.base, check=False))
        return with_memory(repo, with_status(repo, self.name, tree, fork, commit, change.id), fork, commit)

    def _stripped(self, tree: str) -> str:
        """Without Pawl's blocks, unless the base has them too."""
        for name in self._with_blocks.intersection(self.repo.entries(tree)):
            if (rest := without_block(data := self.repo.content(tree, name))) is None:
                tree = self.repo.with_paths(tree, self.repo.tree(""), [name])
            elif rest != data:
                tree = self.repo.with_content(tree, name, rest)
        return tree

    def _refusal(self, commit: Commit, paths: list[str]) -> Exception:
        if needed := [each.id for each in self.passed_over if set(each.paths).intersection(paths)]:
            return Needs(needed[-1])
        problem = f'"{commit.subject}" does not apply there, in {some(paths)}. No branch was made or changed.'
        if self._before.keys() & paths:
            return PawlError(problem, "It builds on a commit that is not a feature's. Give --onto a base that has it.")
        return PawlError(problem, "Rebase your branch on that base first, or give --onto an older one.")
