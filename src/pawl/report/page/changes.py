"""Commits and saved work, read from git with two calls however many there are."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pawl.core.redact import CONTROLS, redact
from pawl.workspace.git import Repo

FILES, LINES, WIDTH = 60, 400, 400  # shown of one change, of one file, and of one line
BUDGET = 1500  # lines shown of one change
KINDS = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}


class File(NamedTuple):
    path: str
    remark: str  # new, deleted, binary, or its old name
    added: int
    removed: int
    lines: list[tuple[str, str]]  # the kind of each, and its text
    left_out: int


class Change(NamedTuple):
    name: str  # the commit or the ref
    trailers: dict[str, list[str]]
    files: list[File]  # the first few
    touched: int
    added: int
    removed: int


def read_changes(repo: Repo, names: Sequence[str], without: Sequence[str]) -> dict[str, Change]:
    """By name, for those that git still has. `without` has paths to leave out."""
    found = repo.git("cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in names)).splitlines()
    hashes = {name: line.split()[0] for name, line in zip(names, found, strict=False) if " commit " in line}
    options = ("--stdin", "--always", "--root", "--patch", "--find-renames", "--pretty=raw")
    wanted = "".join(f"{hash}\n" for hash in set(hashes.values()))
    excluded = [f":(exclude,literal){path}" for path in without]
    log = repo.raw("-c", "core.quotePath=false", "diff-tree", *options, *excluded, stdin=wanted.encode())
    parts = re.split(r"(?m)^commit (\w+)\n", log.decode(errors="replace"))
    texts = dict(zip(parts[1::2], parts[2::2], strict=True))
    return {name: _change(name, texts[hash]) for name, hash in hashes.items() if hash in texts}


def _change(name: str, text: str) -> Change:
    message, *patches = text.split("\ndiff --git ")
    trailers: dict[str, list[str]] = {}
    for key, value in re.findall(r"(?m)^    ([\w-]+): (.*)$", message.rpartition("\n    Feature: ")[2]):
        trailers.setdefault(key, []).append(value)
    files, room = [], BUDGET
    for patch in patches:
        files.append(_file(patch, min(LINES, room)))
        room -= len(files[-1].lines)
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return Change(name, trailers, files[:FILES], len(files), added, removed)


def _file(patch: str, room: int) -> File:
    head, start, rest = patch.partition("\n@@")
    lines = (start + rest).strip("\n").split("\n") if start else []
    both = head.partition("\n")[0]  # a/PATH b/PATH, each in quotes if it is odd
    path = both[len(both) // 2 + 1 :].replace("b/", "", 1)
    remarks = [word for word in ("new", "deleted", "binary") if re.search(rf"(?mi)^{word} file", head)]
    if renamed := re.search(r"(?m)^rename from (.*)\nrename to (.*)", head):
        path, remarks = renamed[2], [f"was {renamed[1]}"]
    if mode := re.search(r"(?m)^new mode \d*(\d{3})$", head):
        remarks.append(f"mode {mode[1]}")
    signs = [line[:1] for line in lines]
    return File(
        path, ", ".join(remarks), signs.count("+"), signs.count("-"), _shown(lines[:room]), max(len(lines) - room, 0)
    )


def _shown(lines: list[str]) -> list[tuple[str, str]]:
    cut = (f"{line[:WIDTH]}…" if len(line) > WIDTH else line for line in visible_lines(lines))
    return [(KINDS.get(line[:1], ""), line) for line in cut]


def visible_lines(lines: list[str]) -> list[str]:
    """Redacted as a whole, since a private key spans lines. A reviewer must see control characters, so they stay."""
    spaced = (re.sub(r"^[-+ ]", r"\g<0> ", line[: WIDTH * 20]) for line in lines)  # else +1… is taken for a phone
    text = redact("\n".join(line.removesuffix("\r") for line in spaced))
    text = re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], text)
    return [line for line in text.split("\n") if line]
