"""Where memory lives, and reading and writing it without losing what a person or a merge left there."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import read_text, write_atomic

FOLDER = ".pawl/memory"
USERS = "read-only"
ATTRIBUTES = ".gitattributes"
# git keeps both sides' lines where two branches have written on one topic. The user's own files merge as usual.
MERGE_RULES = ("MEMORY.md merge=union", "*/*.md merge=union", "*/*.yaml merge=union", f"{USERS}/* !merge")
CONFLICT = re.compile(r"^<{7} [\s\S]*^>{7} ", re.M)


def read(root: Path, path: Path) -> str:
    """A memory file's text; "" if there is none. Raises PawlError for one that a person must look at."""
    if not os.path.lexists(path):
        return ""
    if not Path(os.path.realpath(path)).is_relative_to(root):
        raise PawlError(f"{path.relative_to(root)} links out of the repository.", "Replace the link with a file.")
    text = read_text(path, 2_000_000)
    if CONFLICT.search(text):
        raise PawlError(f"{path.relative_to(root)} has a merge conflict.", "Resolve it.")
    return text


def write(root: Path, path: Path, text: str) -> None:
    """Empty text removes the file. A link could lead to the user's read-only files, so none is followed."""
    if os.path.realpath(path) != str(path):
        raise PawlError(f"{path.relative_to(root)} is reached through a link.", "Replace the link with a file.")
    if text:
        write_atomic(path, text.encode(errors="replace"))
    else:
        path.unlink(missing_ok=True)


def let_branches_merge(root: Path) -> None:
    """Lines that the user has put in the file come last, and so have the last word."""
    path = root / FOLDER / ATTRIBUTES
    lines = read(root, path).splitlines()
    if missing := [rule for rule in MERGE_RULES if rule not in lines]:
        write(root, path, "".join(f"{line}\n" for line in (*missing, *lines)))


def plain(topic: str) -> str:
    """What two spellings of one topic have in common."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", topic).casefold()).strip(" .:")


def slug(topic: str) -> str:
    """A file name for `topic`. Where it drops something, a hash keeps "C++" apart from "C#"."""
    full = plain(topic).replace(" ", "-")
    name = re.sub(r"[^\w]+", "-", full)[:50].strip("-")
    return name if name == full else f"{name}-{hashlib.sha256(full.encode()).hexdigest()[:6]}".lstrip("-")
