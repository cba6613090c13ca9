"""Which paths a skill or a rule is for."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def inside(root: Path, paths: Iterable[str]) -> list[str]:
    """`paths` relative to `root`, as named and as their links lead, less those outside it. Folders end in `/`."""
    top, found = os.path.realpath(root), []
    for path in paths:
        named = os.path.normpath(os.path.join(top, path.replace("\0", "")))
        for full in (named, os.path.realpath(named)):
            if full.startswith(top + os.sep):
                found.append(full[len(top) + 1 :] + ("/" if os.path.isdir(full) else ""))
    return list(dict.fromkeys(found))


def matches(globs: tuple[str, ...], paths: Iterable[str]) -> bool:
    """Whether any of `paths` fits `globs`, which are written as in .gitignore, with `{a,b}` too."""
    return any(_spec(globs).match_file(path) for path in paths)


@cache
def _spec(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = [line for glob in globs for line in _expand(re.sub(r"^\./", "/", re.sub(r"\\(?![\[\]])", "/", glob)))]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines(["*"])  # an invalid glob matches every path, so that its rule is not lost


def _expand(glob: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
    if not braces:
        return [glob]
    choices = [glob[: braces.start()] + choice.strip() + glob[braces.end() :] for choice in braces[1].split(",")]
    return [each for choice in choices for each in _expand(choice)]
