"""The guards in Claude Code's settings, which Pawl does not run. Whoever relies on them must be told."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.kit.plugins import read_object
from pawl.workspace.places import up_to_top
from pawl.workspace.read_rules import READ_RULE, SETTINGS

CAN_BLOCK = ("UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop")
LAUNCHER = ".pawl/claude-hook"


def guards_not_run(root: Path, hooks: Mapping[str, Any]) -> Iterator[str]:
    """A warning for each file's hooks, less those that agent.yaml's `hooks` repeats, and for its rules but `Read`'s."""
    ours = set(_handlers(hooks))
    for path in [folder / name for folder in up_to_top(root) for name in SETTINGS if (folder / name).is_file()]:
        try:
            settings = read_object(path) if path.stat().st_size else {}
            theirs = [each for each in _handlers(settings.get("hooks") or {}) if each not in ours]
            permissions = settings.get("permissions") or {}
            denials = [rule for rule in map(str, permissions.get("deny", ())) if not re.fullmatch(READ_RULE, rule)]
            rules = [*denials, *map(str, permissions.get("ask", ()))]
        except (PawlError, AttributeError, TypeError):
            yield f"{path} cannot be read as Claude Code's settings. Any guards in it do not run in Pawl's sessions."
            continue
        if theirs:
            fix = "To run them, copy them under `hooks:` in agent.yaml."
            yield f"These hooks of {path} do not run in Pawl's sessions: {some(theirs)}. {fix}"
        if rules:
            fix = "Use `protect:` for paths, and a PreToolUse hook for commands."
            yield f"These permission rules of {path} do not hold in Pawl's sessions: {some(rules)}. {fix}"


def _handlers(hooks: Mapping[str, Any]) -> Iterator[str]:
    for event in CAN_BLOCK:
        for handler in [handler for group in hooks.get(event) or () for handler in group.get("hooks") or ()]:
            words = [handler.get("command") or handler.get("type"), *handler.get("args", ())]
            if LAUNCHER not in (line := " ".join(" ".join(map(str, words)).split())):
                yield f"{event} `{line[:80]}`"
