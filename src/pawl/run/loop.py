"""The outer loop."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.events import Notice
from pawl.core.journal import Journal, Listener, continue_or_start
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.run.attempts import pursue
from pawl.run.initialise import check, initialised
from pawl.run.lifetime import carry_out
from pawl.run.project import Project
from pawl.run.settling import recover
from pawl.session.runtime import Confirm, Runtime
from pawl.session.signals import interruptible
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir
from pawl.workspace.repo import Repo


class Outcome(NamedTuple):
    code: int
    journal: Journal
    features: list[Feature]  # those asked for, as they stand now


def run(
    root: Path,
    overrides: Mapping[str, Any] = {},
    only: Sequence[str] = (),
    new: bool = False,
    listener: Listener = lambda event: None,
    confirm: Confirm | None = None,
) -> Outcome:
    with exclusive(root, "run"), interruptible():
        if found := recover(Repo(root)):
            listener(Notice(found))
        journal = continue_or_start(state_dir(root), "run", new=new)
        journal.listeners.append(listener)
        project = Project.of(Runtime.of(Kit(root, overrides), journal, confirm))
        todo = project.todo(only)

        def work_through() -> int:
            with initialised(project, todo):
                for feature in todo:
                    if not project.waits_for(feature):
                        journal.write(pursue(project, feature))
            return project.exit_code(only)

        if todo:
            check(project, todo)
        elif not journal.events:
            return Outcome(project.exit_code(only), journal, project.asked_for(only))
        ended = carry_out(project.runtime, work_through, "run", features=[feature.id for feature in todo])
        if found := recover(project.repo):  # a signal can land in the middle of cleaning up
            listener(Notice(found))
        project.features.refresh()
        return Outcome(ended.code, journal, project.asked_for(only))
