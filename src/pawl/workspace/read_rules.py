"""The `Read` deny rules in Claude Code's settings, which hold in Pawl's sessions too."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.workspace import globs
from pawl.workspace.places import top_of, up_to_top

SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
READ_RULE = r"Read\((.+)\)"
MAX_BYTES = 1_000_000


class ReadRules:
    """Those of the user's tree, whose top is `origin` where `root` is in a checkout."""

    def __init__(self, root: Path, origin: Path | None = None) -> None:
        self._top = top_of(root)
        self._origin = origin or self._top
        folders = up_to_top(self._origin / root.relative_to(self._top))
        self.globs = tuple(
            globs.absolute(glob, folder) for folder in folders for name in SETTINGS for glob in _denied(folder / name)
        )

    def deny(self, path: Path) -> bool:
        """`path` is absolute. One in the checkout is judged as its counterpart in the user's tree."""
        if not self.globs:
            return False
        theirs = self._origin / path.relative_to(self._top) if path.is_relative_to(self._top) else path
        return globs.matches(self.globs, f"{theirs}/" if path.is_dir() else str(theirs))


def _denied(settings: Path) -> list[str]:
    with suppress(PawlError, ValueError, LookupError, TypeError):  # the kit warns of a file that it cannot read
        rules = json.loads(read_text(settings, MAX_BYTES))["permissions"]["deny"]
        return [found[1] for rule in rules if (found := re.fullmatch(READ_RULE, str(rule)))]
    return []
