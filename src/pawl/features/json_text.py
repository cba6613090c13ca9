"""Changing a value inside JSON text while every other character stays as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Route = Sequence[str | int]  # keys and indexes, from the top of the document
GAP = re.compile(r"[\s,:\ufeff]*")  # what lies between values; the text is known to be valid
SCALAR = r'(?:"(?:\\.|[^"\\])*"|[\w.+-]+)'
SPREAD_ARRAY = re.compile(rf"(?m)^.*\[\n(?:[ \t]*{SCALAR},?\n)+[ \t]*\],?")  # one scalar a line
WIDTH = 80  # up to this, Prettier and Biome put an array of scalars on one line
read_value = json.JSONDecoder().raw_decode


class Member(NamedTuple):
    key: str | int
    value: Any
    start: int  # of the key, where there is one
    value_start: int
    end: int


def members(text: str, opening: int) -> Iterator[Member]:
    """What the object or array that opens at `opening` holds."""
    start, index = _skip(text, opening + 1), 0
    while text[start] not in "]}":
        key, after = read_value(text, start) if text[opening] == "{" else (index, start)
        value, end = read_value(text, _skip(text, after))
        yield Member(key, value, start, _skip(text, after), end)
        start, index = _skip(text, end), index + 1


def find(text: str, route: Route) -> Member:
    start = _skip(text, 0)
    value, end = read_value(text, start)
    found = Member("", value, start, start, end)
    for key in route:
        found = next(member for member in members(text, found.value_start) if member.key == key)
    return found


def line_of(text: str, position: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:position])) + 1


def repeated_key(text: str, opening: int | None = None) -> Member | None:
    """The first member whose key its object has used before."""
    seen = set()
    for member in members(text, _skip(text, 0) if opening is None else opening):
        if member.key in seen:
            return member
        if isinstance(member.value, dict | list) and (inner := repeated_key(text, member.value_start)):
            return inner
        seen.add(member.key)
    return None


def patch(text: str, route: Route, value: Any, ascii_only: bool = False) -> str:
    """`text` with `value` at `route`. Only what differs is written, in the layout of what is around it."""
    return _Writer(text, ascii_only).change(text, find(text, route), value)


class _Writer:
    def __init__(self, text: str, ascii_only: bool) -> None:
        newline, indent = re.search(r"\r\n?|\n", text), re.search(r"[\r\n]([ \t]+)\S", text)
        colon = re.search(r'"(\s*:[ \t]*)', text)
        self.newline = newline[0] if newline else "\n"
        self.indent = indent[1] if indent else "  "
        self.colon = colon[1] if colon else ": "
        self.comma = "," if self.colon == ":" else ", "
        self.ascii_only = ascii_only
        spread = SPREAD_ARRAY.findall(re.sub(r"\r\n?", "\n", text))
        self.spreads_arrays = any(len(re.sub(r"\n\s*", " ", each)) <= WIDTH for each in spread)  # even short ones

    def change(self, text: str, old: Member, new: Any) -> str:
        if json.dumps(old.value) == json.dumps(new):  # `==` would take 1 for true
            return text
        if isinstance(old.value, dict) and isinstance(new, dict) and old.value.keys() & new.keys():
            text = self.append(text, old.value_start, [(key, new[key]) for key in new if key not in old.value])
            # Backwards, so that each edit leaves the positions still to be used as they are.
            for member in reversed(list(members(text, old.value_start))):
                if member.key in new:
                    text = self.change(text, member, new[member.key])
                else:
                    text = _remove(text, old.value_start, member.key)
            return text
        if isinstance(old.value, list) and isinstance(new, list) and old.value and _extends(new, old.value):
            return self.append(text, old.value_start, [(None, item) for item in new[len(old.value) :]])
        inline = isinstance(old.value, dict | list) and old.value and not _broken(text[old.value_start : old.end])
        margin = None if inline else _margin(text, old.start)
        return text[: old.value_start] + self.dump(new, margin, old.value_start - old.start) + text[old.end :]

    def append(self, text: str, opening: int, items: Sequence[tuple[str | None, Any]]) -> str:
        *earlier, last = members(text, opening)
        margin = _margin(text, last.start)
        if earlier:
            gap = text[earlier[-1].end : last.start]
        else:
            gap = self.comma if margin is None else f",{self.newline}{margin}"
        if text[opening] == "[" and not _broken(text[last.start : last.end]):
            margin = None  # one item a line, like its neighbour
        added = ""
        for key, value in items:
            added += gap + self.member(key, value, margin)
        return text[: last.end] + added + text[last.end :]

    def member(self, key: str | None, value: Any, margin: str | None) -> str:
        label = "" if key is None else self.dump(key, None) + self.colon
        return label + self.dump(value, margin, len(label))

    def dump(self, value: Any, margin: str | None, label_width: int = 0) -> str:
        """On one line, or over several that start at `margin`."""
        line = json.dumps(value, ensure_ascii=self.ascii_only, separators=(self.comma, self.colon))
        if margin is None or not value or not isinstance(value, dict | list | tuple):
            return line
        is_flat = not isinstance(value, dict) and not any(isinstance(item, dict | list) for item in value)
        if is_flat and not self.spreads_arrays and len(margin) + label_width + len(line) < WIDTH:
            return line
        inner = margin + self.indent
        items = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]
        lines = ",".join(self.newline + inner + self.member(key, item, inner) for key, item in items)
        return line[0] + lines + self.newline + margin + line[-1]


def _remove(text: str, opening: int, key: str | int) -> str:
    found = list(members(text, opening))
    index = [member.key for member in found].index(key)
    start, end = (found[index - 1].end, found[index].end) if index else (found[0].start, found[1].start)
    return text[:start] + text[end:]


def _extends(new: list[Any], old: list[Any]) -> bool:
    return json.dumps(new[: len(old)]) == json.dumps(old)


def _margin(text: str, position: int) -> str | None:
    """The indentation before `position`, or None if something else comes first on its line."""
    before = text[max(text.rfind(mark, 0, position) for mark in "\n\r\ufeff") + 1 : position]
    return None if before.strip() else before


def _broken(text: str) -> bool:
    return "\n" in text or "\r" in text


def _skip(text: str, position: int) -> int:
    return gap.end() if (gap := GAP.match(text, position)) else position
