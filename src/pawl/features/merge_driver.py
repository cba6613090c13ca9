"""git's merge driver for the list. Two additions at the end of it conflict as text, but not as features.

git runs `python -m pawl.features.merge_driver BASE OURS THEIRS PATH`. If that fails, it merges the text as usual.
"""

import json
import re
import subprocess
import sys
from itertools import permutations
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.features.entry import BadField, Entry
from pawl.features.feature_list import FeatureList
from pawl.features.list_file import ListFile
from pawl.features.merge import PROGRESS, is_finished
from pawl.workspace.places import sidecar_of

ABSENT = object()
BOTH_ADDED = re.compile(rb"(?ms)^<{7} [^\n]*\n((?:(?!^\|{7} ).)*)^\|{7} [^\n]*\n={7}\r?\n(.*?)^>{7} [^\n]*\n")


class Clash(Exception):
    """Both sides changed one thing, so a person must choose."""


def main(base: Path, ours: Path, theirs: Path, path: Path) -> int:
    as_text = subprocess.run(["git", "merge-file", "--stdout", "--diff3", ours, base, theirs], capture_output=True)
    try:
        if not as_text.returncode:
            data = as_text.stdout
        elif sidecar_of(path):
            data = _markdown(path, as_text.stdout)
        else:
            data = _json(*(ListFile(path, each.read_bytes() or b"[]") for each in (base, ours, theirs)))
    except (Clash, PawlError, BadField):
        return 1
    ours.write_bytes(data)
    return 0


def _markdown(path: Path, marked: bytes) -> bytes:
    if (data := BOTH_ADDED.sub(rb"\1\2", marked)) == marked or re.search(rb"(?m)^<{7} ", data):
        raise Clash
    FeatureList(path, data, b"")  # it refuses two tasks with one id
    return data


def _json(base: ListFile, ours: ListFile, theirs: ListFile) -> bytes:
    """In our order and layout, with their additions last."""
    old, own, other = map(_by_id, (base, ours, theirs))
    is_reordered = [id for id in other if id in old] != [id for id in old if id in other]
    if is_reordered or _frame(theirs) not in (_frame(base), _frame(ours)):
        raise Clash
    merged = {id: _entry(ours.path, *(each.get(id, ABSENT) for each in (old, own, other))) for id in own | other}
    for index, id in enumerate(own):  # one at a time, so that the text of the others stays as it is
        if merged[id] is not ABSENT and merged[id] != own[id]:
            ours = ListFile(ours.path, *ours.with_entry(index, merged[id]))
    return ours.with_entries([raw for raw in merged.values() if raw is not ABSENT])[0]


def _entry(path: Path, base: Any, ours: Any, theirs: Any) -> Any:
    """After a squash merge, one side has the finished feature and the other each of its earlier states."""
    try:
        return _merged(base, ours, theirs)
    except Clash:
        if ABSENT not in (ours, theirs):
            for one, other in permutations(Entry(raw, path.parent) for raw in (ours, theirs)):
                if _as_planned(one) == _as_planned(other) and is_finished(other.feature(""), by=one.feature("")):
                    return one.raw
        raise


def _as_planned(entry: Entry) -> dict[str, Any]:
    recorded = [entry.keys.get(field) for field in (*PROGRESS, "evidence")]
    return {key: value for key, value in entry.raw.items() if key not in recorded}


def _merged(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if not all(isinstance(each, dict) for each in (base, ours, theirs)):
        raise Clash
    fields = {key: _merged(*(each.get(key, ABSENT) for each in (base, ours, theirs))) for key in ours | theirs}
    return {key: value for key, value in fields.items() if value is not ABSENT}


def _by_id(file: ListFile) -> dict[str, Any]:
    entries = [Entry(raw, file.path.parent) for raw in file.entries if isinstance(raw, dict)]
    if len(found := {entry.id() or entry.title(): entry.raw for entry in entries}) != len(file.entries):
        raise Clash
    return found


def _frame(file: ListFile) -> Any:
    """All of the file but its entries."""
    return json.loads(file.with_entries([])[0].decode(file.encoding).removeprefix("\ufeff"))


if __name__ == "__main__":
    sys.exit(main(*(Path(each).absolute() for each in sys.argv[1:])))
