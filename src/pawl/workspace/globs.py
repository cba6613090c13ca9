"""The one path matcher. A glob is written as in .gitignore, and may have `{a,b}` and a leading `./` too."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(globs: Iterable[str], path: str) -> bool:
    """`path` is relative to where the globs start, and ends in `/` if it is a folder. A bad glob is a PawlError."""
    return _compile(tuple(globs)).match_file(path)


def check(globs: Iterable[str]) -> None:
    """Raise now what `matches` would raise later."""
    _compile(tuple(globs))


def expand(glob: str) -> list[str]:
    """One glob for each choice in its braces."""
    import bracex

    unspaced = re.sub(r"\{[^{}]*\}", lambda braces: re.sub(r" *, *", ",", braces[0]), glob)
    try:
        return bracex.expand(unspaced, keep_escapes=True)
    except bracex.ExpansionLimitException:
        raise PawlError(f"The glob {glob} has too many choices.", "Use * in place of some braces.") from None


def literal(path: str) -> str:
    """The glob that matches this path from the root, and nothing else."""
    return "/" + re.sub(r"([\\*?\[\]{} ])", r"\\\1", os.path.normpath(path).lstrip("/"))


def absolute(glob: str, folder: Path) -> str:
    """The path in a Claude Code permission rule that holds in `folder`, as a glob for absolute paths."""
    if glob.startswith("//"):
        return glob[1:]
    if glob.startswith("~/"):
        glob, folder = glob[1:], Path.home()
    at_any_depth = "" if "/" in glob.rstrip("/") else "**/"
    return f"{literal(str(folder)).rstrip('/')}/{at_any_depth}{glob.removeprefix('./').lstrip('/')}"


@cache
def _compile(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for glob in globs:
        try:
            lines = [re.sub(r"^(!?)\./", r"\1/", each) for each in expand(glob)]
            patterns += GitIgnoreSpec.from_lines(lines).patterns
        except (ValueError, re.error):
            raise PawlError(f"{glob} is not a valid glob.", "Write it as in .gitignore, like src/**/*.py.") from None
    return GitIgnoreSpec(patterns)
