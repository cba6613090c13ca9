"""Bringing what an earlier release stored up to today's format. It happens once for a repository, and only here."""

import os
from collections.abc import Callable
from pathlib import Path

from pawl.workspace.places import FORMAT_MARK, git_dir, state_dir


def migrate(root: Path, tell: Callable[[str], None]) -> None:
    """Every command starts with this, so the usual case looks for one file."""
    if not (own := git_dir(root)) or not (own / "pawl").is_dir() or "PAWL_SHELL" in os.environ:
        return
    if (mark := state_dir(root) / FORMAT_MARK).exists():
        return
    from pawl.migration import format_1, format_2
    from pawl.workspace.lock import exclusive, holder

    if holder(state_dir(root)):  # a run is going, and the next command will see to it
        return
    with exclusive(root, "migrate"):
        for notice in format_1.migrate(root):
            tell(notice)
        format_2.migrate(root)
        mark.touch()
