"""What the user has said of a feature's work. Like an answer, it stays in the list and ends the description."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.redact import find_secrets, printable

LONGEST = 10_000  # characters
KINDS = ("rejected", "reverted", "note")


class Feedback(NamedTuple):
    kind: str
    text: str
    commit: str = ""  # the one that was rejected
    remember: bool = False  # whether a run is to learn from it, whatever agent.yaml says

    def sentence(self) -> str:
        if self.kind == "note":
            return f"A note from the user: {self.text}"
        return f"The user {self.kind} {f'commit {self.commit}' if self.commit else 'the earlier work'}: {self.text}"


def read_feedback(noted: object) -> list[Feedback]:
    """Oldest first. The user may have edited it, and a bare sentence is a note."""
    items = [each if isinstance(each, dict) else {"note": each} for each in (noted if type(noted) is list else [noted])]
    return [
        Feedback(kind, str(item[kind]), str(item.get("commit") or ""), item.get("remember") is True)
        for item in items
        for kind in KINDS
        if item.get(kind)
    ]


def feedback_note(feedback: Iterable[Feedback]) -> dict[str, Any]:
    stored = [{each.kind: each.text, "commit": each.commit, "remember": each.remember} for each in feedback]
    return {"feedback": [{key: value for key, value in each.items() if value} for each in stored] or None}


def checked_words(typed: str, noun: str) -> str:
    """The user's words, fit to be committed with the list. `noun` says what they are, such as `reason`."""
    if not (text := printable(typed).strip()):
        raise PawlError(f"The {noun} is blank.", "Give it in words.")
    if len(text) > LONGEST:
        raise PawlError(f"The {noun} is over {LONGEST:,} characters.", "Commit it as a file, and name that file.")
    if found := find_secrets(text):
        problem = f"The {noun} would be committed, and it holds a secret ({', '.join(found)})."
        raise PawlError(problem, "Put the secret in the environment, and name its variable.")
    return text
