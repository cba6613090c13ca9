"""What becomes of a feature once its sessions are over: it lands, goes back to the agent, or is blocked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pawl.core.errors import Ended
from pawl.core.events import FeatureEnded, SentBack, SessionEnded, SessionStarted, ToolCalled, ToolFinished
from pawl.core.redact import for_terminal
from pawl.engines.work import work
from pawl.features.feature import Feature
from pawl.run.attempts import Delivery, restore_dependencies, returns
from pawl.run.building import Build
from pawl.run.landing import subject_line
from pawl.run.project import Project
from pawl.session.dialects import claim
from pawl.session.session import Session

MOST_RETURNS = 3


def conclude(project: Project, feature: Feature, delivery: Delivery) -> FeatureEnded | None:
    """None if the work went back."""
    journal, (ended, attempts) = project.runtime.journal, delivery
    if not ended:
        return journal.write(_record(project, feature, "done", "already satisfied"))
    if ended.stop == "done" and not ended.commit:
        draft, ended = ended, work(Land(project, feature, ended), Land.claim)
        project.features.refresh()
        if not ended.commit:
            restore_dependencies(project, feature)
        if not ended.commit and len(returns(journal, feature)) < MOST_RETURNS:
            journal.write(SentBack(feature.id, attempts, ended.message, draft.session))
            return None
    if ended.commit:
        return journal.write(FeatureEnded(feature.id, "done", commit=ended.commit, attempts=attempts))
    reason = " ".join(for_terminal(f"{ended.stop}: {ended.message}").split())[:400]
    return journal.write(replace(_record(project, feature, "blocked", reason), attempts=attempts))


class Land(Build):
    """A session with no model: it lays a draft on today's HEAD and claims it, so the whole proof is made again."""

    role, final, reviewed = "land", False, False

    def __init__(self, project: Project, feature: Feature, draft: SessionEnded) -> None:
        subject = replace(feature, evidence=tuple(draft.evidence))
        super().__init__(project, f"{draft.session}/landing", subject, tests=draft.tests, carried=draft.saved)
        self.draft = draft

    def prompt(self) -> str:
        return f"Land {self.draft.saved}."

    def editable_files(self) -> list[str]:
        return []

    def label(self) -> str:
        return self.draft.proof

    @staticmethod
    def claim(session: Session) -> None:
        task = session.task
        assert isinstance(task, Land)
        if task.conflicts:
            raise Ended("unproven", f"It conflicts with work that has landed since, in {', '.join(task.conflicts)}.")
        for name in task.dependencies():
            task.install(session, name)
        raise Ended("unproven", session.use(claim(0, task.draft.message)).text)

    def dependencies(self) -> Sequence[str]:
        """They were installed where the draft was built, and this tree needs them too."""
        journal, attempt = self.runtime.journal, self.draft.session
        sessions = [
            each.session for each in journal.all(SessionStarted) if f"{each.session}/".startswith(f"{attempt}/")
        ]
        failed = {end.id for id in sessions for end in journal.all(ToolFinished, id) if end.is_error}
        calls = [call for id in sessions for call in journal.all(ToolCalled, id) if call.id not in failed]
        return [call.arguments["name"] for call in calls if call.name == "add_dependency"]


def _record(project: Project, feature: Feature, status: Literal["done", "blocked"], why: str) -> FeatureEnded:
    """A change of status that comes with no code."""
    notes = {"reason": why} if status == "blocked" else {"reason": None, "proof": why}
    project.features.update(feature.id, status=status, notes=notes)
    subject = subject_line("chore", f"mark {feature.id} as {'blocked' if status == 'blocked' else why}")
    evidence = "".join(f"\nEvidence: {item}" for item in feature.evidence)
    commit = project.commit_list(f"{subject}\n\nFeature: {feature.id}{evidence}")
    return FeatureEnded(feature.id, status, why, commit if status == "done" else None)
