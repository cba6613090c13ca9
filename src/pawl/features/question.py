"""A question that the agent put to the user. The list keeps it, and then its answer, in the feature's notes."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Question(NamedTuple):
    text: str
    options: tuple[str, ...] = ()
    answer: str = ""

    @property
    def is_yes(self) -> bool:
        """Consent is that one word. Anything more may be a condition, which is for the model to read."""
        return self.answer.lower().rstrip(".!") in ("yes", "y", "ok", "okay")

    def with_options(self) -> str:
        return "\n".join([self.text, *(f"  {number}. {option}" for number, option in enumerate(self.options, 1))])

    def with_answer(self, typed: str) -> "Question":
        """The number of an option stands for that option."""
        numbered = {str(number): option for number, option in enumerate(self.options, 1)}
        return self._replace(answer=numbered.get(typed.strip(), typed.strip()))

    def exchange(self) -> str:
        return f"The agent asked: {self.with_options()}\nThe user answered: {self.answer}"


def new_question(text: str, options: Iterable[str] = ()) -> Question:
    """From a model's words, which are going to be shown and committed."""
    from pawl.core.redact import for_terminal

    lines = (" ".join(for_terminal(option).split()) for option in options)
    return Question(for_terminal(text).strip(), tuple(filter(None, lines)))


def read_questions(note: object) -> list[Question]:
    """The user may have edited the note, to answer there."""
    entries = [each for each in note if isinstance(each, dict)] if isinstance(note, list) else []
    return [
        Question(
            str(each["question"]),
            tuple(map(str, each["options"])) if isinstance(each.get("options"), list) else (),
            "" if each.get("answer") is None else str(each["answer"]).strip(),
        )
        for each in entries
        if each.get("question")
    ]


def questions_note(questions: Iterable[Question]) -> dict[str, Any]:
    """For `FeatureList.update`."""
    entries = [{"question": each.text, "options": list(each.options), "answer": each.answer} for each in questions]
    return {"questions": [{key: value for key, value in each.items() if value != []} for each in entries] or None}
