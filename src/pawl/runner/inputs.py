"""A run's inputs: the kit, the list and the files that it names. Nothing else of the user's is committed for them."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.core.text import clip, some, write_atomic
from pawl.features.current import list_at, list_paths
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList, read_list
from pawl.features.spec_pictures import with_pictures
from pawl.kit.command_hooks import own_scripts
from pawl.kit.settings_cache import stamp
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.results import split_id
from pawl.runner.commit_hooks import check_hooks, through_hooks
from pawl.runner.messages import PLAN
from pawl.runner.own_files import formatted, own_files, with_layout
from pawl.session.runtime import Runtime
from pawl.workspace.branch import Branch
from pawl.workspace.checkout import Checkout, CommitRefused
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.leaks import leaks
from pawl.workspace.packages.ecosystems.make import makefile_of
from pawl.workspace.untracked import inside, is_litter

KIT = (
    *("agent.yaml", "init.sh", "CLAUDE.md", "settings.schema.json", ".worktreeinclude", ".pawl"),
    *(
        ".claude/skills",
        ".claude/agents",
        ".claude/rules",
        ".claude/settings.json",
        ".agents/skills",
        ".prettierignore",
    ),
)


def split_changes(root: Path, settings: Settings, changed: Iterable[str]) -> tuple[list[str], list[str]]:
    """Uncommitted paths: the inputs, and the user's other work."""
    name = settings["feature_list"]
    own = {*KIT, makefile_of(root).name, os.path.normpath(name), *list_paths(root, name)}
    own.update(own_scripts(settings, root))
    own.update(os.path.normpath(kit) for kit in settings["kits"] if (root / kit).is_dir())
    if any(path.name != "README.md" for path in root.glob("skills/**/*.md")):  # else it is the project's own code
        own.add("skills")
    own |= named_files(root, settings, [each for each in FeatureList(root / name).features if each.status != "done"])
    paths = [path for path in changed if not is_litter(root, path)]
    return [path for path in paths if inside(path, own)], [path for path in paths if not inside(path, own)]


def hooked_plan(checkout: Checkout, head: str, tree: str) -> tuple[str, str]:
    """The tree and the message to commit. The user's files stay byte for byte, and Pawl's may change in layout."""
    repo, tree = checkout.repo, formatted(checkout, head, tree)
    try:
        hooked, message = through_hooks(checkout, head, tree, PLAN)
    except CommitRefused as refusal:
        check_hooks(checkout, head)
        problem = f"A run begins by committing {some(repo.changes(head, tree))}. {clip(refusal.problem, 3000)}"
        raise PawlError(problem, "Mend that, or commit those files yourself.") from None
    own = own_files(checkout.user, checkout.settings, repo.changes(head, tree))
    return with_layout(repo, tree, hooked, own), message


class Inputs:
    def __init__(self, runtime: Runtime, branch: Branch, checkouts: Checkouts) -> None:
        self.paths: set[str] = set()  # taken as inputs, and not yet committed on the user's branch
        self._journal, self._settings = runtime.journal, runtime.kit.settings
        self._branch, self._repo, self._checkouts = branch, branch.repo, checkouts
        self.last = ""  # their commit
        self._refused: tuple[object, ...] = ()  # an edit of the list that could not be taken up

    def take_up_edits(self, specs: Collection[str]) -> str:
        """Like `commit`, during a run. Only the list is taken, with `specs` and the files that its new entries name."""
        root, name = self._repo.root, self._settings["feature_list"]
        paths = list_paths(root, name)
        if not self._branch.is_shown() or not (root / name).is_file():
            return self._unchanged()
        contents = read_list(root / name)
        if (edit := (contents, {spec: stamp(root / spec) for spec in specs})) == self._refused:
            return self._unchanged()
        try:
            status = ("--literal-pathspecs", "status", "--porcelain", "--untracked-files", "--")
            changed = [path for path in paths if self._repo.git(*status, path)]
            if specs and self._repo.git(*status, *specs):
                changed += [path for path in self._repo.status()[0] if path in specs]
            self.paths -= {*paths, *specs} - {*changed}
            if not changed:
                return self.commit(())
            known = list_at(self._repo, name, self._unchanged())
            edited = [each for each in FeatureList(root / name, *contents).features if _is_new(each, known)]
            named = named_files(root, self._settings, edited)
            return self.commit(
                [*changed, *(each for each in (self._repo.status()[0] if named else ()) if inside(each, named))]
            )
        except PawlError as error:
            self._refused = edit
            self._journal.notice(f"Your edit of {name} is not taken up yet. {error}")
            return self._unchanged()

    def commit(self, paths: Collection[str]) -> str:
        """The user's branch with the inputs on top: `paths` as they are now, and earlier ones as they were then."""
        head = tree = self._branch.head()
        if self.paths and self.last:
            then, now = self._repo.tree(self._repo.resolve(f"{self.last}^")), self._repo.tree(head)
            self.paths.difference_update(self._repo.changes(then, now))  # the user has committed these since
            tree = self._repo.with_paths(head, self.last, self.paths)
        taken = self.paths.union(paths)
        if not taken or (tree := self._repo.with_files(tree, paths)) == self._repo.tree(head):
            self.paths.clear()
            return head
        for leak in leaks(self._repo, self._repo.tree(head), tree):
            problem = f"{leak.path} has an uncommitted secret ({leak.names}), and a run begins by committing that file."
            raise PawlError(problem, "Move it to a file that git ignores. If it is no secret, commit it yourself.")
        self.last, self.paths = self._commit(head, tree, taken), taken
        return self.last

    def _commit(self, head: str, tree: str, paths: Collection[str]) -> str:
        for known in filter(None, [self.last, *reversed(self._branch.bases)]):
            if (self._repo.resolve(f"{known}^{{tree}}"), self._repo.resolve(f"{known}^")) == (tree, head):
                return known
        with self._checkouts.lease(self._repo.store(tree, head, PLAN)) as checkout:
            tidy, message = hooked_plan(checkout, head, tree) if head else (tree, PLAN)  # hooks expect a first commit
        self._journal.notice(f"Committed the plan first: {some(sorted(paths), 20)}")
        return self._repo.commit_tree(self._take_layout(tree, tidy), head, message)

    def _take_layout(self, tree: str, tidy: str) -> str:
        """The user's copies get it too, or git would not merge over them. One that they have just edited stays."""
        repo = self._repo
        for path in repo.changes(tree, tidy):
            if self._branch.is_shown() and repo.with_files(tree, [path]) == tree:
                write_atomic(repo.root / path, repo.top.raw("cat-file", "--filters", f"{tidy}:{repo.from_top(path)}"))
                self._journal.notice(f"Formatted {path} as the project asks.")
                tree = repo.with_paths(tree, tidy, [path])
        return tree

    def _unchanged(self) -> str:
        head = self._branch.head()
        return self.last if self.paths and self.last and self._repo.resolve(f"{self.last}^") == head else head


def _is_new(feature: Feature, known: FeatureList) -> bool:
    old = known.find(feature.id)
    return not old or (old.evidence, old.spec) != (feature.evidence, feature.spec)


def named_files(root: Path, settings: Settings, features: Sequence[Feature]) -> set[str]:
    """The tests and specs of these features."""
    proof = EvidenceRunner(root, settings)
    tests = {split_id(test)[0] for feature in features for test in proof.tests(feature)}
    return tests | with_pictures(root, (feature.spec for feature in features))
