"""Choosing among Task Master's tags, each of which is a list of its own in one file."""

import json
from collections.abc import Sequence
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.kit.settings import read_settings
from pawl.workspace.places import find_root

STATE_LIMIT = 100_000  # bytes


def chosen_tag(path: Path, tags: Sequence[str]) -> str:
    """Task Master's current tag counts only until `pawl init` has written it down.

    Tags share ids, so a run that followed `task-master use-tag` would mark the wrong tasks done.
    """
    root = path.parents[2] if path.match(".taskmaster/tasks/*") else find_root(path.parent)
    settings = root / "agent.yaml"
    wanted = read_settings(settings).get("feature_tag") if settings.is_file() else _current_tag(root, tags)
    fix = f"Set `feature_tag:` in agent.yaml to one of {', '.join(tags)}."
    if wanted and wanted not in tags:
        raise PawlError(f"{path} has no tag `{wanted}`.", fix)
    if not (wanted or len(tags) == 1 or "master" in tags):
        raise PawlError(f"{path} holds several lists.", fix)
    return str(wanted or ("master" if "master" in tags else tags[0]))


def _current_tag(root: Path, tags: Sequence[str]) -> str | None:
    try:
        state = json.loads(read_text(root / ".taskmaster/state.json", STATE_LIMIT))
    except (PawlError, ValueError):
        return None
    return state["currentTag"] if isinstance(state, dict) and state.get("currentTag") in tags else None
