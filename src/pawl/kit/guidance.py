"""An account of the rules and skills that the model meets at a path."""

from typing import NamedTuple

from pawl.kit.rules import Rules
from pawl.kit.skills import Skills


class Row(NamedTuple):
    when: str
    name: str
    tokens: int  # estimated at four bytes each: only the model service can count them
    text: str


def applying(rules: Rules, skills: Skills, path: str) -> list[Row]:
    met = [
        *(("always", note.key, note.text) for note in rules.always()),
        *(("this path", note.key, note.text) for note in rules.for_paths([path])),
        ("always", "the index of skills", skills.index()),
        *(("this path", note.key, note.text) for note in skills.for_paths([path])),
        *(("if loaded", f"skill:{skill.name}", skills.load(skill.name).text) for skill in skills.scoped([path])),
    ]
    return [Row(when, name, (len(text.encode()) + 3) // 4, text) for when, name, text in met if text]
