"""Pawl's marked block in a file of the user's."""

import re

from pawl.core.text import decode
from pawl.workspace.packages.ecosystems.make import MAKEFILES

WITH_BLOCKS = (*MAKEFILES, "CLAUDE.md", ".prettierignore")
MARK = ">>> pawl"
LINES = rf"^[^\n]*{MARK}(?:(?!<<< pawl).)*<<< pawl[^\n]*\n?"
# With the line end before it: a blank line or, after a last line that had no end, that line's.
BLOCK = re.compile(rf"(?:^\r?\n)?{LINES}|(?<=[^\r\n])\r?\n{LINES}\Z", re.MULTILINE | re.DOTALL)


def with_block(data: bytes, block: str) -> bytes:
    """Appended in the file's own encoding and line ends, unless it is there already."""
    text, encoding = decode(data)
    if MARK in text:
        return data
    added = f"\n{block}" if text else block
    return (text + added.replace("\n", "\r\n" if "\r\n" in text else "\n")).encode(encoding)


def without_block(data: bytes) -> bytes | None:
    """None if the file holds nothing but what `pawl init` wrote."""
    text, encoding = decode(data)
    if (rest := BLOCK.sub("", text)) == text:
        return data
    return None if rest.strip() in ("", "@AGENTS.md") else rest.encode(encoding)
