"""One feature, in Pawl's own terms, however its list spells it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pawl.features import kinds
from pawl.features.feedback import Feedback, read_feedback
from pawl.features.question import Question, new_question, read_questions

Status = Literal["pending", "in_progress", "done", "blocked", "skipped"]
Kind = Literal["feature", "change", "setup"]


@dataclass(frozen=True)
class Feature:
    id: str
    title: str = ""  # one line, for commit subjects
    description: str = ""  # all the text that the list has for it
    status: Status = "pending"
    evidence: tuple[str, ...] = ()  # test ids and paths, never prose
    check: str | None = None
    depends_on: tuple[str, ...] = ()
    kind: Kind = "feature"
    may_change: tuple[str, ...] = ()  # protected paths that its sessions may change
    replaces: tuple[str, ...] = ()  # tests that need not pass any longer
    spec: str | None = None  # the path of a file that its sessions should read
    held_out: tuple[str, ...] = ()  # test files that git ignores, and that its builder never sees
    model: str | None = None  # these two replace the ladder's, on every rung
    effort: str | None = None
    notes: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the entry's `pawl` key

    @property
    def traits(self) -> kinds.Kind:
        return kinds.KINDS[self.kind]

    @property
    def assumptions(self) -> list[str]:
        """The planner's."""
        return _sentences(self.notes.get("assumptions"))

    @property
    def feedback(self) -> list[Feedback]:
        return read_feedback(self.notes.get("feedback"))

    @property
    def rejection(self) -> Feedback | None:
        """The latest."""
        return next((each for each in reversed(self.feedback) if each.kind != "note"), None)

    @property
    def reasons(self) -> dict[str, list[str]]:
        """For each of its flags, in words."""
        noted = self.notes.get("reasons")
        return {flag: _sentences(texts) for flag, texts in noted.items()} if isinstance(noted, dict) else {}

    @property
    def answers(self) -> list[Question]:
        """The questions that the user has answered, oldest first. The description ends with them."""
        return [each for each in read_questions(self.notes.get("questions")) if each.answer]

    @property
    def question(self) -> Question | None:
        """The one that it waits on."""
        asked = read_questions(self.notes.get("questions")) if self.status in ("pending", "in_progress") else []
        return next((each for each in asked if not each.answer), None)

    def answered(self, question: str) -> Question | None:
        """The user's latest answer to these very words."""
        return next((each for each in reversed(self.answers) if each.text == new_question(question).text), None)


def _sentences(noted: object) -> list[str]:
    """The user may have edited the note."""
    return [str(each) for each in (noted if isinstance(noted, list) else [noted]) if each]
