"""A run: its list, the commit that it builds on, and how its commits reach the user."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import FeatureEnded, Rewritten
from pawl.core.redact import for_terminal
from pawl.core.text import clip
from pawl.features.current import current_list, list_at, list_paths, with_list
from pawl.features.feature import Feature, Status
from pawl.features.merge import merged
from pawl.features.selection import asked_for, todo, waits_for
from pawl.features.wording import Wording, wording_at
from pawl.runner import feedback
from pawl.runner.attempt import Attempt
from pawl.runner.inputs import Inputs
from pawl.runner.ladder import rung_after
from pawl.runner.messages import bookkeeping_message
from pawl.runner.own_files import formatted
from pawl.runner.progress import Progress
from pawl.runner.store import ProgressStore, save
from pawl.session.runtime import Runtime
from pawl.workspace.branch import Branch, short, work_branch_lock
from pawl.workspace.checkout import MESSAGE_HOOKS
from pawl.workspace.checkouts import Checkouts


class Options(NamedTuple):
    overrides: Mapping[str, Any] = {}  # of agent.yaml
    only: Sequence[str] = ()
    new: bool = False
    jobs: int = 1
    worktree: bool = False  # leave the commits on pawl/work
    remote: bool = False  # other machines call the model

    @property
    def journal_name(self) -> str:
        return "worktree" if self.worktree else ""


class Run:
    """A run's history is a line, with four points on it:

        user_head -> inputs_commit -> ...a commit for each feature... last_feature -> status_commit

    `user_head` is the user's branch. `inputs_commit` adds their uncommitted kit and list, if they have any.
    `status_commit` holds the changes of status that come with no code. It is made again after each feature, and
    reaches the user's branch only as the run ends, so there is one at most.
    """

    def __init__(self, runtime: Runtime, options: Options, checkouts: Checkouts) -> None:
        self.runtime, self.options, self.checkouts = runtime, options, checkouts
        self.journal, self.settings, self.repo = runtime.journal, runtime.kit.settings, checkouts.user
        self.list_name: str = self.settings["feature_list"]
        self.list_paths = set(list_paths(self.repo.root, self.list_name))
        self.features = current_list(self.repo.root, self.list_name).copy()
        self.branch = Branch(self.repo)
        self.branch_lock = work_branch_lock(self.repo.root)
        self.inputs = Inputs(runtime, self.branch, checkouts)
        self.user_head = self.inputs_commit = self.last_feature = self.status_commit = ""  # `follow_user` sets them
        self.concluded: dict[str, Feature] = {}  # as each stood when it was attempted
        self.begun: set[str] = set()  # the features that have had an attempt since the process started
        self.written: dict[str, Wording] = {}  # those, as the user's files had them when they were last read
        self.is_stopping = False
        self._status_refusal = ""  # what a hook has against the message of `status_commit`
        self._store = ProgressStore(self.repo.root)
        self.journal.listeners.append(self._store.listen)

    def asked_for(self) -> list[Feature]:
        return asked_for(self.features, self.options.only)

    def todo(self) -> list[Feature]:
        return todo(self.features, self.options.only)

    def specs(self) -> set[str]:
        """The open features' specs, where git can hold them."""
        named = {os.path.normpath(each.spec) for each in self.features.features if each.spec and each.status != "done"}
        return {path for path in named if not path.startswith(("/", "../"))}

    def exit_code(self) -> int:
        return int(any(feature.status != "done" for feature in self.asked_for()))

    def ready(self, running: Sequence[Attempt], limit: int) -> list[Attempt]:
        """The attempts to start now. Work that was sent back is reworked one feature at a time."""
        busy, chosen = {attempt.feature.id for attempt in running}, list[Attempt]()
        for feature in self.asked_for():
            if len(chosen) == limit:
                break
            if self.is_stopping and feature.id not in self.begun:
                continue
            if feature.id not in busy and self._is_open(feature) and not waits_for(self.features, feature):
                attempt = self.next_attempt(feature, self.last_feature)
                if not (attempt.is_returned and any(other.is_returned for other in (*running, *chosen))):
                    chosen.append(attempt)
        return chosen

    def next_attempt(self, feature: Feature, base: str) -> Attempt:
        """With the feature's progress, once that has heard what the list now says."""
        stored = self._store.for_run(feature.id, self.journal.id, self.options.new)
        progress = feedback.hear(self.runtime.kit, self.repo, stored, feature, wording_at(self.repo, base, feature))
        return Attempt(
            feature, progress, base, self.features.features, rung_after(self.runtime, feature, progress.climbed)
        )

    def save(self, feature: str, progress: Progress) -> Progress:
        return save(self.journal, feature, progress)

    def afresh(self, progress: Progress) -> Progress:
        """Nothing but the count of attempts, which keeps the ids of this run's sessions apart."""
        return Progress(self.journal.id, progress.attempt + 1)

    def conclude(
        self, feature: Feature, progress: Progress, status: Status, why: str, attempts: int, saved: str | None = None
    ) -> None:
        """A change of status that comes with no code."""
        why = " ".join(for_terminal(why).split())[:400]
        notes = {"reason": why} if status == "blocked" else {"reason": None, "proof": why}
        self.save(feature.id, progress)
        self.features.update(feature.id, status=status, notes={**notes, "retry": None})
        self.park()
        self.concluded[feature.id] = feature
        commit = self.status_commit if status == "done" else None
        self.journal.write(FeatureEnded(feature.id, status, why, commit, attempts, saved))

    def advance(self, commit: str) -> None:
        """Make a descendant of the last feature's commit the new last one."""
        old, new = (list_at(self.repo, self.list_name, each) for each in (self.last_feature, commit))
        self.features, self.last_feature = merged(old, self.features, new), commit
        self.park()

    def park(self) -> None:
        """Put the commits, and the list as it stands now, where a kill cannot lose them."""
        status, old = self._record_statuses(), self.status_commit
        if status != self.branch.head():
            self.branch.park(status, self.inputs_commit)
        if old and old != status and status != self.last_feature and not self.repo.is_ancestor(old, status):
            self.journal.write(Rewritten({old: status}))
        self.status_commit = status

    def publish(self, final: bool = False) -> None:
        """Fast-forward the user's branch, as far as git allows."""
        if not self.options.worktree and self.branch.fast_forward(
            self.user_head, self.inputs_commit, self.inputs.paths
        ):
            self.inputs.paths.clear()
            self.user_head = self.inputs_commit
            target = self.status_commit if final and not self._status_refusal else self.last_feature
            if target == self.inputs_commit or self.branch.fast_forward(self.inputs_commit, target):
                self.user_head = self.inputs_commit = target
                if target != self.status_commit:  # so that what has been handed over is not taken to be waiting
                    self.branch.park(self.status_commit, target)
        if (head := self.branch.head()) and self.repo.is_ancestor(self.status_commit, head):
            self.branch.unpark()

    def close(self) -> None:
        """Hand over what there is, and say where anything waits."""
        self.publish(final=True)
        if self.branch.parked():
            name = short(self.branch.work_ref)
            why = "" if self.options.worktree else self.branch.refusal or self._status_refusal
            how = f"Get them with `git merge {name}`, or run again: the next run goes on from them."
            if self.inputs.paths:  # git will not merge over the uncommitted plan
                how = "Run again without --worktree to get them, or commit the plan and run again."
            self.journal.notice(" ".join(filter(None, [f"The commits wait on the branch {name}.", why, how])))

    def holder(self) -> str:
        """The branch that holds the run's commits."""
        return short(self.branch.work_ref if self.branch.waiting() else self.branch.ref or "HEAD")

    def _is_open(self, feature: Feature) -> bool:
        """Naming a blocked feature tries it once more. One whose commit the user has dropped is not built again."""
        if feature.status == "blocked":
            return bool(self.options.only) and feature.id not in self.concluded
        return feature.status != "done" and not feature.question and feature != self.concluded.get(feature.id)

    def _record_statuses(self) -> str:
        committed, self._status_refusal = list_at(self.repo, self.list_name, self.last_feature), ""
        if not (changed := [each for each in self.features.features if each != committed.find(each.id)]):
            return self.last_feature
        tree, parked = with_list(self.repo, self.last_feature, self.list_name, self.features), self.branch.seen
        message = bookkeeping_message(changed)
        # A checkout that cannot be set up is no reason to lose a status.
        with suppress(PawlError), self.checkouts.lease(self.last_feature) as checkout:
            tree = formatted(checkout, self.last_feature, tree)
            if self.repo.has_hook(*MESSAGE_HOOKS):
                done, message = checkout.try_message(self.last_feature, message)
                if done.code:
                    self._status_refusal = f"A hook refuses the last one's message: {clip(done.output.strip(), 500)}"
        if parked and (self.repo.tree(parked), self.repo.resolve(f"{parked}^")) == (tree, self.last_feature):
            return parked
        return self.repo.commit_tree(tree, self.last_feature, message)
