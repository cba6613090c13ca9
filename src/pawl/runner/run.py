"""A run: its list, the commit that it builds on, and how its commits reach the user."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pawl.core.events import Rewritten
from pawl.features.current import current_list, list_at, list_paths, with_list
from pawl.features.feature import Feature
from pawl.features.merge import merged
from pawl.features.selection import asked_for, todo, waits_for
from pawl.features.wording import Wording
from pawl.runner.history import Attempt, next_attempt
from pawl.runner.messages import bookkeeping_message
from pawl.runner.plan import Plan
from pawl.session.runtime import Runtime
from pawl.workspace.branch import Branch, short, work_branch_lock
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
    """History is their branch (`users`), the plan (`start`), each feature (up to `tip`) and the bookkeeping (`top`).

    The bookkeeping commit holds the changes of status that come with no code. It is made again on each new tip, and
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
        self.plan = Plan(runtime, self.branch, checkouts)
        self.users = self.start = self.tip = self.top = ""  # `follow_user` sets them
        self.concluded: dict[str, Feature] = {}  # as each stood when it was attempted
        self.begun: set[str] = set()  # the features that have had an attempt since the process started
        self.written: dict[str, Wording] = {}  # those, as the user's files had them when they were last read
        self.is_stopping = False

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
                attempt = next_attempt(self.runtime, feature, self.tip, self.features.features)
                if not (attempt.draft and any(other.draft for other in (*running, *chosen))):
                    chosen.append(attempt)
        return chosen

    def advance(self, commit: str) -> None:
        """Make a descendant of the tip the new tip."""
        old, new = (list_at(self.repo, self.list_name, each) for each in (self.tip, commit))
        self.features, self.tip = merged(old, self.features, new), commit
        self.park()

    def park(self) -> None:
        """Put the tip, and the list as it stands now, where a kill cannot lose them."""
        top, old = self._bookkeeping(), self.top
        if top != self.branch.head():
            self.branch.park(top, self.start)
        if old and old != top and top != self.tip and not self.repo.is_ancestor(old, top):
            self.journal.write(Rewritten({old: top}))
        self.top = top

    def publish(self, final: bool = False) -> None:
        """Fast-forward the user's branch, as far as git allows."""
        if not self.options.worktree and self.branch.fast_forward(self.users, self.start, self.plan.paths):
            self.plan.paths.clear()
            self.users = self.start
            if self.branch.fast_forward(self.start, target := self.top if final else self.tip):
                self.users = self.start = target
                if target != self.top:  # so that what has been handed over is not taken to be waiting
                    self.branch.park(self.top, target)
        if (head := self.branch.head()) and self.repo.is_ancestor(self.top, head):
            self.branch.unpark()

    def close(self) -> None:
        """Hand over what there is, and say where anything waits."""
        self.publish(final=True)
        if self.branch.parked():
            name, why = short(self.branch.work_ref), "" if self.options.worktree else self.branch.refusal
            how = f"Get them with `git merge {name}`, or run again: the next run goes on from them."
            if self.plan.paths:  # git will not merge over the uncommitted plan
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

    def _bookkeeping(self) -> str:
        committed = list_at(self.repo, self.list_name, self.tip)
        if not (changed := [each for each in self.features.features if each != committed.find(each.id)]):
            return self.tip
        tree, parked = with_list(self.repo, self.tip, self.list_name, self.features), self.branch.seen
        if parked and (self.repo.tree(parked), self.repo.resolve(f"{parked}^")) == (tree, self.tip):
            return parked
        return self.repo.commit_tree(tree, self.tip, bookkeeping_message(changed))
