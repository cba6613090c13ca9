"""Undoing `pawl init`. What the user has written since, and the record of past runs, stay."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from pawl.commands import claude_setup
from pawl.commands.init import MARK, SCHEMAS, list_name, read_or_empty, starting_files
from pawl.core.text import write_atomic
from pawl.workspace.packages.managers import makefile_of
from pawl.workspace.places import common_git_dir, git_dir

BLOCK = re.compile(rf"(?:^\r?\n)?^[^\n]*{MARK}.*?<<< pawl[^\n]*\n?", re.MULTILINE | re.DOTALL)
OURS_ALONE = (claude_setup.LAUNCHER, *(f".pawl/schemas/{path.name}" for path in SCHEMAS.values()))


def uninstall(root: Path) -> dict[str, str]:
    """By path: removed, trimmed, or kept because it has been edited."""
    if not (own := git_dir(root)):
        return {}
    outcomes = {
        claude_setup.SETTINGS: _leave(root, claude_setup.SETTINGS, claude_setup.settings_with_hooks(root, False))
    }
    outcomes[claude_setup.LINKS] = "removed" * bool(claude_setup.unlink_skills(root))
    untouched = starting_files(root, list_name(root))
    for name in [name for name in dict.fromkeys([*untouched, *OURS_ALONE]) if (root / name).is_file()]:
        ours = name in OURS_ALONE or read_or_empty(root / name)[0] == untouched[name]
        outcomes[name] = _leave(root, name, None) if ours else "kept"
    for name in (makefile_of(root).name, "CLAUDE.md"):
        text, encoding = read_or_empty(root / name)
        if (rest := BLOCK.sub("", text)) != text:
            outcomes[name] = _leave(root, name, None if rest.strip() in ("", "@AGENTS.md") else rest.encode(encoding))
    ((common_git_dir(root) or own) / "pawl/python").unlink(missing_ok=True)
    shutil.rmtree(own / "pawl/claude", ignore_errors=True)
    for folder in (".claude/skills/changelog", ".claude/skills", ".claude", ".pawl/schemas", ".pawl"):
        with suppress(OSError):  # unless it is empty
            (root / folder).rmdir()
    return {name: outcome for name, outcome in outcomes.items() if outcome}


def _leave(root: Path, name: str, data: bytes | None) -> str:
    path = root / name
    if not path.exists() or path.read_bytes() == data:
        return ""
    if data is None:
        path.unlink()
        return "removed"
    write_atomic(path, data)
    return "trimmed"
