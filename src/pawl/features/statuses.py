"""The many ways in which lists spell a status."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from pawl.features.feature import Status

WORDS: dict[Status, tuple[str, ...]] = {
    "pending": ("pending", "not_started", "todo", "open", "planned", "backlog", "failing", "fail", "false", "no"),
    "in_progress": ("in_progress", "active", "doing", "started"),
    "done": ("done", "completed", "complete", "passing", "pass", "passed", "finished", "true", "yes"),
    "blocked": ("blocked",),
    "skipped": ("skipped", "deferred", "cancelled", "canceled"),
}
# These say more than Pawl would know, so they are read but never written.
READ_ONLY: dict[str, Status] = {"": "pending", "failed": "pending", "review": "in_progress", "inreview": "in_progress"}
OPPOSITES = {"failing": "passing", "fail": "pass", "false": "true", "no": "yes"}


@cache
def fold(name: str) -> str:
    """`dependsOn`, `depends_on` and ` Depends on` are one name."""
    return re.sub(r"[\s_-]+", "", name).lower()


MEANINGS = READ_ONLY | {fold(word): status for status, words in WORDS.items() for word in words}


def meaning(value: Any) -> Status | None:
    if isinstance(value, str):
        return MEANINGS.get(fold(value))
    if value in (True, 1):
        return "done"
    return "pending" if value in (False, 0, None) else None


def spell(status: Status, seen: Sequence[Any]) -> Any:
    """`status` as a list would write it whose status field has held the values `seen`."""
    words = [value.strip() for value in seen if isinstance(value, str) and fold(value) not in READ_ONLY]
    if not words:
        flags = [value for value in seen if isinstance(value, int)]
        return type(flags[0])(status == "done") if flags else status
    if known := [word for word in words if meaning(word) == status]:
        return known[0]
    pairs = OPPOSITES | {done: pending for pending, done in OPPOSITES.items()}
    word = next((pairs[fold(each)] for each in words if meaning(pairs.get(fold(each), "?")) == status), status)
    word = word.replace("_", next((mark for mark in "- " if mark in "".join(words)), "_"))
    if words[0].isupper():
        return word.upper()
    return word.capitalize() if words[0][0].isupper() else word
