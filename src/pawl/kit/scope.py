"""Which paths a skill or a rule is for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace import globs


def inside(root: Path, paths: Iterable[str]) -> list[str]:
    """`paths` relative to `root`, as named and as their links lead, less those outside it. Folders end in `/`."""
    top, found = os.path.realpath(root), []
    for path in paths:
        named = os.path.normpath(os.path.join(top, path.replace("\0", "")))
        for full in (named, os.path.realpath(named)):
            if full.startswith(top + os.sep):
                found.append(full[len(top) + 1 :] + ("/" if os.path.isdir(full) else ""))
    return list(dict.fromkeys(found))


def matches(patterns: tuple[str, ...], paths: Iterable[str]) -> bool:
    """Whether any of `paths` fits `patterns`, which may have been written with Windows's backslashes."""
    forward = [re.sub(r"\\(?![\[\]])", "/", pattern) for pattern in patterns]
    try:
        globs.check(forward)
    except PawlError:
        forward = ["*"]  # an invalid glob matches every path, so that its rule is not lost
    return any(globs.matches(forward, path) for path in paths)
