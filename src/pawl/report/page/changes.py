"""Commits and saved work, read from git with two calls however many there are."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pawl.commands.commits import split_trailers
from pawl.core.redact import CONTROLS, redact
from pawl.workspace.git import Repo
from pawl.workspace.patches import PATCH_OPTIONS, parse_patch, path_of, without_prefix

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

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
    options = ("--stdin", "--always", "--root", *PATCH_OPTIONS, "--find-renames", "--pretty=raw")
    wanted = "".join(f"{hash}\n" for hash in set(hashes.values()))
    excluded = [f":(exclude,literal){path}" for path in without]
    log = repo.raw("-c", "core.quotePath=false", "diff-tree", *options, *excluded, stdin=wanted.encode())
    parts = re.split(r"(?m)^commit (\w+)\n", log.decode(errors="replace"))
    texts = dict(zip(parts[1::2], parts[2::2], strict=True))
    return {name: _change(name, texts[hash]) for name, hash in hashes.items() if hash in texts}


def _change(name: str, text: str) -> Change:
    message = re.sub(r"(?m)^ {4}", "", text.partition("\ndiff --git ")[0])
    trailers = split_trailers(message)[1]
    files, room = [], BUDGET
    for patch in parse_patch(text):
        files.append(_file(patch, min(LINES, room)))
        room -= len(files[-1].lines)
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return Change(name, trailers, files[:FILES], len(files), added, removed)


def _file(patch: "PatchedFile", room: int) -> File:
    lines = "".join(map(str, patch)).split("\n")[:-1]
    remarks = {
        "new": patch.source_file == "/dev/null",
        "deleted": patch.target_file == "/dev/null",
        "binary": patch.is_binary_file,
        f"was {without_prefix(patch.source_file)}": patch.is_rename,
    }
    if patch.source_mode and patch.target_mode:
        remarks[f"mode {patch.target_mode[-3:]}"] = patch.source_mode != patch.target_mode
    remark = ", ".join(text for text, applies in remarks.items() if applies)
    return File(path_of(patch), remark, patch.added, patch.removed, _shown(lines[:room]), max(len(lines) - room, 0))


def _shown(lines: list[str]) -> list[tuple[str, str]]:
    cut = (f"{line[:WIDTH]}…" if len(line) > WIDTH else line for line in visible_lines(lines))
    return [(KINDS.get(line[:1], ""), line) for line in cut]


def visible_lines(lines: list[str]) -> list[str]:
    """Redacted as a whole, since a private key spans lines. A reviewer must see control characters, so they stay."""
    spaced = (re.sub(r"^[-+ ]", r"\g<0> ", line[: WIDTH * 20]) for line in lines)  # else +1… is taken for a phone
    text = redact("\n".join(line.removesuffix("\r") for line in spaced))
    text = re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], text)
    return [line for line in text.split("\n") if line]
