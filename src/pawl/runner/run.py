"""A run: its list, and the commit that it builds on."""

import os
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

from pawl.core.events import FeatureEnded
from pawl.core.redact import for_terminal
from pawl.features.current import current_list, list_at, list_paths
from pawl.features.feature import Feature, Status
from pawl.features.merge import merged
from pawl.features.selection import asked_for, todo, waits_for
from pawl.features.wording import Wording, wording_at
from pawl.runner import feedback
from pawl.runner.attempt import Attempt
from pawl.runner.ladder import rung_after
from pawl.runner.progress import Progress
from pawl.runner.store import ProgressStore, save
from pawl.session.runtime import Runtime
from pawl.workspace.branch import work_branch_lock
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


class Run(ABC):
    """Each way to deliver work is a subclass. It says which commit features are built on, and where theirs go."""

    def __init__(self, runtime: Runtime, options: Options, checkouts: Checkouts) -> None:
        self.runtime, self.options, self.checkouts = runtime, options, checkouts
        self.journal, self.settings, self.repo = runtime.journal, runtime.kit.settings, checkouts.user
        self.list_name: str = self.settings["feature_list"]
        self.list_paths = set(list_paths(self.repo.root, self.list_name))
        self.features = current_list(self.repo.root, self.list_name).copy()
        self.branch_lock = work_branch_lock(self.repo.root)
        self.last_feature = ""  # the commit to build on
        self.status_commit = ""  # which holds the changes of status that come with no code
        self.concluded: dict[str, Feature] = {}  # as each stood when it was attempted
        self.begun: set[str] = set()  # the features that have had an attempt since the process started
        self.written: dict[str, Wording] = {}  # those, as the user's files had them when they were last read
        self.studied: set[str] = set()  # the corrections that it has tried to learn from
        self.is_stopping = False
        self.store = ProgressStore(self.repo.root)
        self.journal.listeners.append(self.store.listen)

    @abstractmethod
    def bases(self) -> Generator[None, None, None]:
        """Set `last_feature` and `features`, and wait while the loop builds what is open. It may do so again."""

    @abstractmethod
    def follow(self) -> None:
        """Take up what people have done meanwhile."""

    @abstractmethod
    def park(self) -> None:
        """Put the commits, and the list as it stands now, where a kill cannot lose them."""

    @abstractmethod
    def close(self) -> None:
        """Hand over what there is, however the run ends."""

    @abstractmethod
    def holder(self) -> str:
        """The branch that holds the run's commits."""

    @abstractmethod
    def learn(self, busy: Sequence[str]) -> None:
        """Learn from the corrections of features that are about to be reworked, and deliver that first."""

    def has_work(self) -> bool:
        return bool(self.todo())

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
        stored = self.store.for_run(feature.id, self.journal.id, self.options.new)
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

    def _is_open(self, feature: Feature) -> bool:
        """Naming a blocked feature tries it once more. One whose commit the user has dropped is not built again."""
        if feature.status == "blocked":
            return bool(self.options.only) and feature.id not in self.concluded
        return feature.status != "done" and not feature.question and feature != self.concluded.get(feature.id)
