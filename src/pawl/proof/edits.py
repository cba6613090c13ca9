"""What a change does to the tests that a file already had. New tests, rows, assertions and imports are no edit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from pawl.core.outline import definitions
from pawl.proof.suite import is_test_file

Parts = dict[tuple[str, ...], list[str]]  # lines by their path and the names of the definitions around them
ASSERTION = re.compile(r"^\s*assert\b|(assert\w*!?|expect|should|require\.\w+|\.raises|\bt\.(Error|Fatal)f?)[(.]")
# A new line that keeps the old ones after it from counting.
SKIPS_THE_REST = re.compile(
    r"\s*(return\b|(@|#\[).*(skip|xfail|ignore|should_panic|expectedFailure)|[\w.]*skip\w*\()", re.I
)
RUST_TEST = re.compile(r"#\[(\w+::)?test\b")
WIDTH = 160  # characters quoted of one line


def only_adds(path: str, old: str, new: str) -> bool:
    return not any(edits({path: old}, {path: new}))


def edits(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """A line for each test that went or moved, and for each line that it lost. Both arguments are texts by path."""
    before, after = _parts(old), _parts(new)
    arrivals = {key: lines for key, lines in after.items() if key not in before and key[1:]}
    for key, lines in before.items():
        name = "::".join(key)
        now = key if key in after else _successor(key, lines, arrivals)
        if not now:
            yield f"{name} was removed"
            yield from (f"{name}: removed {_quote([line])}" for line in lines if ASSERTION.search(line))
            continue
        if now != key:
            del arrivals[now]
            yield f"{name} is now {'::'.join(now)}"
        renamed = [line.replace(now[-1], key[-1]) for line in after[now]]
        yield from (f"{name}: {change}" for change in _changes(lines, renamed, in_a_test=bool(key[1:])))


def _parts(texts: Mapping[str, str]) -> Parts:
    parts: Parts = {}
    for path, text in texts.items():
        lines = text.removeprefix("\ufeff").splitlines()
        owners: list[tuple[str, ...] | None] = [()] * len(lines)
        seen: dict[tuple[str, ...], range] = {}
        for names, span in definitions(lines):
            for number in seen.get(names, ()) if path.endswith(".py") else ():  # a later def replaces an earlier one
                owners[number] = None
            owners[span.start : span.stop] = [names] * len(span)
            seen[names] = span
        found: Parts = {(path,): []} if lines else {}
        for owner, line in zip(owners, lines, strict=True):
            if owner is not None and line.strip():
                found.setdefault((path, *owner), []).append(line.rstrip())
        if path.endswith(".rs") and not is_test_file(path):  # the rest of it is the program
            found = {key: own for key, own in found.items() if any(map(RUST_TEST.search, own))}
        parts |= found
    return parts


def _successor(key: tuple[str, ...], lines: Sequence[str], arrivals: Parts) -> tuple[str, ...] | None:
    """The new definition with the same name, or else with the same lines under another name."""
    named = [other for other in arrivals if other[-1] == key[-1]]
    alike = [other for other, own in arrivals.items() if _nameless(other, own) == _nameless(key, lines)]
    both = [other for other in named if other in alike]
    return next(iter(both or named or alike), None)


def _nameless(key: tuple[str, ...], lines: Sequence[str]) -> list[str]:
    return [line.replace(key[-1], "").strip() for line in lines]


def _changes(old: Sequence[str], new: Sequence[str], in_a_test: bool) -> Iterator[str]:
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        was, now = old[old_start:old_end], new[new_start:new_end]
        if kind == "insert" and in_a_test and old_start < len(old) and SKIPS_THE_REST.match(now[0]):
            yield f"added {_quote(now[:1])}"
        elif _extends(was, now):
            continue
        elif len(was) == len(now):
            yield from (f"{_quote([one])} became {_quote([other])}" for one, other in zip(was, now, strict=True))
        else:
            lost = [_quote([line]) for line in was if ASSERTION.search(line)] or [_quote(was)]
            yield from (f"{each} became {_quote(now)}" if now else f"removed {each}" for each in lost)


def _extends(was: Sequence[str], now: Sequence[str]) -> bool:
    """Whether assertions stand as they were, and other lines have at most gained items in a list."""
    items = iter(_items(now))
    assertions = [line for line in was if ASSERTION.search(line)]
    return all(line in now for line in assertions) and all(item in items for item in _items(was))


def _items(lines: Sequence[str]) -> list[str]:
    pieces = re.split(r"[,\n()\[\]{}]|\bimport\b", "\n".join(lines))
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]


def _quote(lines: Sequence[str]) -> str:
    text = " ".join(" ".join(lines).split())
    return f"`{text[:WIDTH]}…`" if len(text) > WIDTH else f"`{text}`"
