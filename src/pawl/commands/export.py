"""`pawl export`: the feature commits alone, on a new branch. It touches no file of the user's."""

from pathlib import Path
from typing import NamedTuple

from pawl.commands.blocks import WITH_BLOCKS, without_block
from pawl.commands.commits import Commit, branch_tips, history
from pawl.commands.init import list_name
from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.features.current import current_list, list_at, list_paths
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.runner.messages import PLAN
from pawl.workspace.branch import Branch
from pawl.workspace.git import Conflict, Repo
from pawl.workspace.untracked import inside


class Export(NamedTuple):
    branch: str
    onto: str
    commits: list[Commit]
    left_out: list[Commit]  # the user's own
    differs: list[str]  # where the branch is not the code that was proven
    reopened: list[str]  # the features on it that the user has rejected, and that are not reworked yet


def export(root: Path, name: str, onto: str | None = None) -> Export:
    repo = Repo(root)
    listed = list_paths(root, list_name(root))
    ref, onto = _new_ref(repo, name), onto or _default_base(repo, listed)
    if not (base := repo.resolve(f"{onto}^{{commit}}")):
        raise PawlError(f"There is no commit {onto}.", "Give --onto a branch, such as origin/main, or a commit.")
    tips = branch_tips(repo)
    copier = Copier(repo, base, list_name(root))
    for commit in history(repo, [*tips, f"^{base}"]):
        copier.take(commit)
    if not copier.commits:
        raise PawlError(f"There is no feature that {onto} lacks.", "Give --onto the commit that the work began from.")
    if not (existing := repo.resolve(ref)):
        repo.git("update-ref", "--create-reflog", "-m", "pawl export", ref, copier.tip, "")
    elif repo.tree(existing) != repo.tree(copier.tip) or repo.resolve(f"{ref}~{len(copier.commits)}") != base:
        raise PawlError(f"There is a branch {name} already, with other commits.", "Give another name, or delete it.")
    reopened = _rejected(root, copier.commits)
    return Export(name, onto, copier.commits, copier.left_out(), copier.code_changes(tips[-1], copier.tip), reopened)


class Copier:
    """Makes each feature's commit again on `tip`, with none of Pawl's files."""

    def __init__(self, repo: Repo, base: str, name: str) -> None:
        self.repo, self.tip, self._name, self._listed = repo, base, name, list_paths(repo.root, name)
        self.commits: list[Commit] = []
        self._others: list[tuple[Commit, list[str]]] = []  # with the code that each changes
        self._pawls = {"agent.yaml", ".pawl", *self._listed, *([] if repo.content(base, "init.sh") else ["init.sh"])}
        self._before: dict[str, str] = {}  # for a file that commits left out have changed, a tree without the changes

    def take(self, commit: Commit) -> None:
        parent = self.repo.tree(self.repo.resolve(f"{commit.hash}^"))
        changed = self.repo.changes(parent, commit.hash)
        paths = [path for path in changed if not inside(path, self._pawls)]
        if "Feature" in commit.trailers and changed.keys() & self._listed:  # else it may be another kit's
            self._copy(commit, parent, paths)
            return
        self._before = dict.fromkeys(paths, parent) | self._before
        if PLAN not in commit.subject:
            self._others.append((commit, self.code_changes(parent, commit.hash)))

    def left_out(self) -> list[Commit]:
        return [commit for commit, paths in self._others if self._before.keys() & paths]

    def code_changes(self, old: str, new: str) -> list[str]:
        changed = self.repo.changes(self._stripped(old), self._stripped(new))
        return [path for path in changed if not inside(path, {*self._pawls, ".claude"})]

    def _copy(self, commit: Commit, old: str, paths: list[str]) -> None:
        """Tests that were committed ahead of the feature, as with the plan, join its commit."""
        feature = list_at(self.repo, self._name, commit.hash).find(commit.trailers["Feature"][0])
        named = feature.evidence if feature and "Proof" in commit.trailers else ()  # a message names only the first few
        evidence = {split_id(item)[0].rstrip("/") for item in (*named, *commit.trailers.get("Evidence", ()))}
        sources = {path for path in evidence if path.endswith(".rs") and not is_test_file(path)}  # with tests inside
        for path in (tests := [path for path in self._before if inside(path, evidence - sources)]):
            old = self.repo.with_paths(old, self._before.pop(path), [path])
        new = self.repo.with_paths(old, commit.hash, [*paths, *tests])
        try:
            tree = self.repo.with_change(self.tip, self._stripped(old), self._stripped(new))
        except Conflict as conflict:
            raise self._refusal(commit, conflict.paths) from None
        if tree != self.repo.tree(self.tip):  # else the base has it already
            self.tip = self.repo.commit_tree(tree, self.tip, commit.message, commit.author)
            self.commits.append(commit)

    def _stripped(self, tree: str) -> str:
        for name in WITH_BLOCKS:
            if (rest := without_block(data := self.repo.content(tree, name))) is None:
                tree = self.repo.with_paths(tree, self.repo.tree(""), [name])
            elif rest != data:
                tree = self.repo.with_content(tree, name, rest)
        return tree

    def _refusal(self, commit: Commit, paths: list[str]) -> PawlError:
        problem = f'"{commit.subject}" does not apply there, in {some(paths)}. No branch was made.'
        if self._before.keys() & paths:
            return PawlError(problem, "It builds on a commit that is not a feature's. Give --onto a base that has it.")
        return PawlError(problem, "Rebase your branch on that base first, or give --onto an older one.")


def _rejected(root: Path, commits: list[Commit]) -> list[str]:
    copied = {id for commit in commits for id in commit.trailers["Feature"]}
    try:
        features = current_list(root, list_name(root)).features
    except PawlError:  # the commits can be exported without a list
        return []
    return [each.id for each in features if each.id in copied and each.rejection and each.status != "done"]


def _new_ref(repo: Repo, name: str) -> str:
    if repo.git("check-ref-format", "--branch", name, check=False) != name:
        raise PawlError(f"git does not allow a branch called {name!r}.", "Use letters, digits and hyphens.")
    return f"refs/heads/{name}"


def _default_base(repo: Repo, listed: list[str]) -> str:
    """The branch that the user's follows, the remote's default branch, or the commit before the list was added."""
    for name in ("@{upstream}", "origin/HEAD"):
        if repo.resolve(name):
            return repo.git("rev-parse", "--abbrev-ref", name)
    tips = filter(None, [repo.resolve("HEAD"), Branch(repo).parked()])
    first = "agent.yaml" if listed[1:] else listed[0]  # a Markdown list is often far older than the kit
    added = repo.git("--literal-pathspecs", "rev-list", "--reverse", *tips, "--", first, check=False).split()
    if not (added and repo.resolve(f"{added[0]}^")):
        raise PawlError("Pawl cannot tell where the work began.", "Name that commit or branch with --onto.")
    return repo.git("rev-parse", "--short", f"{added[0]}^")
