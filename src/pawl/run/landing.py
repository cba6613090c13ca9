"""Turning proven work into one commit, with the list's update in it."""

import textwrap
from collections.abc import Callable
from typing import TypeVar

from pawl.core.errors import Ended, PawlError, ToolError
from pawl.core.events import Committing, Guarded, SessionStarted
from pawl.core.journal import Journal
from pawl.core.redact import for_terminal
from pawl.core.text import write_atomic
from pawl.features.feature import Feature
from pawl.run.feature_task import FeatureTask
from pawl.session.session import Session
from pawl.workspace.repo import CommitRefused

T = TypeVar("T")
ROUNDS = 3  # of a commit hook reformatting the work


class Landing:
    def __init__(self, task: FeatureTask, session: Session, subject: Feature, summary: str, label: str) -> None:
        self.task, self.session, self.subject, self.summary = task, session, subject, summary
        self.repo, self.tree, self.features, self.label = task.repo, task.tree, task.project.features, label

    def land(self, proven: T, prove: Callable[[], T]) -> T:
        """If a commit hook changes the work, the result is proven in its turn: what is committed is what passed."""
        listed = self.features.path.read_bytes()
        try:
            self._mark_done()
            for _ in range(ROUNDS):
                if self._commit():
                    return proven
                self.tree.rewind()
                proven = prove()
            raise ToolError("The repository's commit hook changes the files every time it runs.")
        except ToolError:
            self.tree.rewind()
            write_atomic(self.features.path, listed)
            self.features.refresh()
            raise

    def _mark_done(self) -> None:
        written = self.subject.evidence != self.features.get(self.subject.id).evidence
        notes = {
            "reason": None,
            "proof": None if self.label == "proven" else self.label,
            "evidence_by": "model" if written or self.task.tests or self.task.unwritten else None,
            "flags": flags(self.task.runtime.journal, self.subject.id) or None,
        }
        self.features.update(
            self.subject.id, status="done", evidence=self.subject.evidence if written else None, notes=notes
        )

    def _commit(self) -> bool:
        """False if a hook changed the work."""
        work, refusal = self.tree.snapshot(), None
        self.session.record(Committing(work, self.tree.start.head, self.label, list(self.subject.evidence)))
        self.repo.git("read-tree", "--reset", work)
        try:
            self.repo.commit(self._message())
        except CommitRefused as refused:
            refusal = refused
        except PawlError as error:  # no model can mend this, and the next feature would meet it too
            raise Ended("unproven", f"{error}\nThe proven work is saved: `pawl apply {self.subject.id}`.", 1) from None
        if set(self.repo.changes(work, self.tree.snapshot()).values()) - {"A"}:
            return False
        self.tree.switch(work if refusal else "HEAD")
        if refusal:
            raise ToolError(str(refusal))
        return self.repo.resolve("HEAD^{tree}") == work

    def _message(self) -> str:
        feature = self.features.get(self.subject.id)
        trailers = [
            ("Feature", feature.id),
            *(("Evidence", item) for item in feature.evidence),
            *(("Check", check) for check in (feature.check, self.task.runtime.settings["check"]) if check),
            ("Proof", self.label),
            *([("Evidence-By", "the model")] if feature.notes.get("evidence_by") else []),
            *(("Flagged", flag) for flag in feature.notes.get("flags", ())),
        ]
        body = textwrap.fill(textwrap.shorten(for_terminal(self.summary), 600), 72)
        kind = "feat" if feature.kind == "feature" else "chore"
        ending = "\n".join(f"{key}: {' '.join(value.split())}" for key, value in trailers)
        return "\n\n".join(filter(None, [subject_line(kind, feature.title or feature.id), body, ending]))


def subject_line(kind: str, title: str) -> str:
    """In the Conventional Commits form, since that is what commit-msg hooks most often ask for."""
    title = title[0].lower() + title[1:] if title[1:2].islower() else title
    return textwrap.shorten(f"{kind}: {title}", 72, placeholder="").rstrip(".,;: ")


def flags(journal: Journal, feature: str) -> list[str]:
    """The kinds of flag raised in any of the run's sessions on this feature."""
    sessions = [started.session for started in journal.all(SessionStarted) if started.feature == feature]
    return sorted({event.flag for id in sessions for event in journal.all(Guarded, id) if event.flag})
