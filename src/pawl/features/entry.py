"""Reading one entry of anyone's list. Fields that Pawl does not know are text for the model, never run."""

import json
import os
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, get_args

from pawl.core.model_names import EFFORTS
from pawl.features.feature import Feature, Kind, Status
from pawl.features.feedback import read_feedback
from pawl.features.question import read_questions
from pawl.features.statuses import WORDS, fold, meaning
from pawl.kit.nearest import nearest

OWN = ("id", "description", "evidence", "check", "kind", "may_change", "replaces", "spec", "priority", "pawl")
FIELDS = {name: (name,) for name in OWN} | {
    "held_out": ("held_out",),
    "model": ("model",),
    "effort": ("effort",),
    "title": ("title", "name"),
    "status": ("status", "state"),
    "passes": ("passes", "passing", "complete", "completed", "done"),
    "depends_on": ("depends_on", "dependencies", "blocked_by"),
}
# Other lists use these two keys for other things, as in `model: User` and `effort: 2 days`. Those stay text.
OURS = {
    "model": re.compile(r"[a-z]\S*|\S*[-\d]\S*|(?i:haiku|sonnet|opus|fable)"),
    "effort": re.compile("|".join(EFFORTS), re.IGNORECASE),
}
FILE = re.compile(r"((?!\.\w+ |[,;:`]).)*\.\w+")  # ends at its first extension, with no sentence's punctuation


class BadField(Exception):
    def __init__(self, key: str, problem: str, fix: str) -> None:
        self.key, self.problem, self.fix = key, problem, fix


@cache
def spelling(keys: tuple[str, ...]) -> dict[str, str]:
    """The key that holds each of Pawl's fields, in an entry with these keys."""
    folded = {fold(key): key for key in reversed(keys)}
    pairs = [(field, name) for field, names in FIELDS.items() for name in reversed(names)]
    return {field: folded[fold(name)] for field, name in pairs if fold(name) in folded}


class Entry:
    def __init__(self, raw: dict[str, Any], root: Path) -> None:
        self.raw, self.root, self.keys = raw, root, spelling(tuple(raw))
        if "status" in self.keys and "passes" in self.keys and not isinstance(self.get("passes"), bool):
            # Beside a status, `completed` is as likely a date.
            self.keys = {field: key for field, key in self.keys.items() if field != "passes"}
        for name, pattern in OURS.items():
            value = self.get(name)
            if name in self.keys and not (isinstance(value, str) and pattern.fullmatch(value.strip())):
                self.keys = {field: key for field, key in self.keys.items() if field != name}

    def get(self, field: str) -> Any:
        return self.raw[self.keys[field]] if field in self.keys else None

    def feature(self, id: str) -> Feature:
        evidence, prose = self.evidence()
        answers = [as_text(each.exchange()) for each in read_questions(self.notes().get("questions")) if each.answer]
        feedback = [as_text(each.sentence()) for each in read_feedback(self.notes().get("feedback"))]
        return Feature(
            id=id,
            title=self.title() or id,
            description="\n\n".join([self.description(prose) or id, *answers, *feedback]),
            status=self.status(),
            evidence=tuple(evidence),
            check=self.string("check"),
            depends_on=self.strings("depends_on"),
            kind=self.kind(),
            may_change=self.strings("may_change"),
            replaces=self.strings("replaces"),
            spec=self.string("spec"),
            held_out=self.strings("held_out"),
            model=self.string("model"),
            effort=(self.string("effort") or "").lower() or None,
            notes=self.notes(),
        )

    def id(self) -> str | None:
        return str(self.get("id")) if type(self.get("id")) in (int, float) else self.string("id")

    def title(self) -> str:
        text = as_text(self.get("title")) or as_text(self.get("description")) or self.description([])
        line = " ".join(text.partition("\n")[0].removeprefix("- ").split())
        return line if len(line) <= 72 else line[:70].rsplit(" ", 1)[0] + "..."

    def description(self, prose: list[Any]) -> str:
        parts = [as_text(self.get("title")), as_text(self.get("description"))]
        others = {key: value for key, value in self.raw.items() if key not in self.keys.values()}
        parts.append(as_text({**others, "evidence": prose[0] if len(prose) == 1 else prose}))
        return "\n\n".join(dict.fromkeys(filter(None, parts)))

    def status(self) -> Status:
        said, flag = meaning(self.get("status")), meaning(self.get("passes"))
        if said is None:
            raise self.bad("status", f"one of {', '.join(WORDS)}")
        if flag is None:
            raise self.bad("passes", "true or false")
        if "status" not in self.keys:
            said = flag
        elif "passes" in self.keys and said == "done":
            said = flag  # where the two disagree, the feature is proven again
        return (meaning(self.notes().get("status")) or said) if said == "pending" else said

    def evidence(self) -> tuple[list[str], list[Any]]:
        """The test ids and paths, and apart from them whatever else the field holds."""
        value = self.get("evidence")
        if isinstance(value, int | float):
            raise self.bad("evidence", "a list of test ids and paths")
        found, prose = [], []
        for item in value if isinstance(value, list) else [value]:
            # A lone word such as "manual" is a remark; in a list, "Makefile" is a path.
            if is_reference(item, self.root) and (isinstance(value, list) or re.search(r"[./:]\w", item)):
                found.append(item.strip())
            elif as_text(item):
                prose.append(item)
        noted = self.notes().get("evidence")
        return [str(item) for item in noted] if isinstance(noted, list) else found, prose

    def kind(self) -> Kind:
        """Other lists have kinds of their own, such as "bug", so only a near miss is a mistake."""
        word = fold(self.string("kind") or "feature")
        kinds: tuple[Kind, ...] = get_args(Kind)
        if word not in kinds and nearest(word, ("change", "setup"), 0.8):
            raise self.bad("kind", f"one of {', '.join(kinds)}")
        return next((kind for kind in kinds if kind == word), "feature")

    def notes(self) -> dict[str, Any]:
        if not isinstance(self.get("pawl"), dict | None):
            raise self.bad("pawl", "an object")
        return self.get("pawl") or {}

    def string(self, field: str) -> str | None:
        if not isinstance(value := self.get(field), str | None):
            raise self.bad(field, "a string")
        return (value or "").strip() or None

    def strings(self, field: str) -> tuple[str, ...]:
        if (value := self.get(field)) is None:
            return ()
        items = value if isinstance(value, list) else [value]
        if (types := set(map(type, items))) - ({str, int, float} if field == "depends_on" else {str}):
            raise self.bad(field, "a list of strings")
        return _tidied(tuple(items if types == {str} else map(str, items)))

    def bad(self, field: str, expected: str) -> BadField:
        key, shown = self.keys[field], json.dumps(self.get(field), ensure_ascii=False)[:80]
        return BadField(key, f"`{key}` cannot be {shown}", f"Make it {expected}.")


@lru_cache(maxsize=8)
def _tidied(items: tuple[str, ...]) -> tuple[str, ...]:
    """Cached, since every task of a phase depends on the same ids, which may be thousands."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, items))))


def is_reference(item: Any, root: Path) -> bool:
    """Whether an item of evidence is a test id or a path, rather than words about one."""
    if not isinstance(item, str):
        return False
    path = item.strip().partition("::")[0]
    if not path or "://" in path or path.lower() in ("n/a", "none", "tbd", "todo", "-"):
        return False
    if len(path.split()) == 1:
        return True
    # "docs/User guide.md" is a path and "see docs/guide.md" is not; only the disk can tell for "My docs/guide.md".
    top = path.partition("/")[0]
    return bool(FILE.fullmatch(path)) and (" " not in top or "::" in item or os.path.exists(root / top))


def as_text(value: Any) -> str:
    """Any JSON value as lines to read. Flags and empty fields are left out."""
    if isinstance(value, str):
        # JSON can spell a NUL or half an emoji, which no commit message or request can carry.
        return value.replace("\0", "").encode(errors="replace").decode().strip()
    if isinstance(value, list):
        return "\n".join("- " + text.replace("\n", "\n  ") for item in value if (text := as_text(item)))
    if isinstance(value, dict):
        texts = [(key, "\n" if isinstance(item, list | dict) else " ", as_text(item)) for key, item in value.items()]
        return "\n".join(f"{key}:{gap}{text}" for key, gap, text in texts if text)
    return "" if isinstance(value, bool | None) else str(value)
