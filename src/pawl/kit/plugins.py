"""A Claude Code plugin as a kit: where its parts are, by convention or by its manifest."""

import json
import os
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.workspace.places import builtin_kit

MANIFEST, HOOKS = ".claude-plugin/plugin.json", "hooks/hooks.json"
MAX_BYTES = 500_000


def is_plugin(kit: Path) -> bool:
    """A plugin's Python files are programs for its command hooks, not ours to import."""
    return ((kit / ".claude-plugin").exists() or (kit / HOOKS).exists()) and not (kit / "agent.yaml").exists()


def places(kit: Path, *parts: str) -> list[Path]:
    """Where any kit keeps these parts: the folders of their names, then whatever its manifest adds."""
    return [*(kit / part for part in parts), *(_inside(kit, name) for part in parts for name in _listed(kit, part))]


def hook_configs(plugin: Path) -> list[Any]:
    """Its hooks by event, from hooks/hooks.json and from the manifest, which may hold them or name their files."""
    listed = _listed(plugin, "hooks")
    files = [plugin / HOOKS] if (plugin / HOOKS).exists() else []
    files += [_inside(plugin, name) for name in listed if not isinstance(name, dict)]
    found = [*map(_object, dict.fromkeys(files)), *(inline for inline in listed if isinstance(inline, dict))]
    return [config.get("hooks", config) for config in found]


def _listed(kit: Path, part: str) -> list[Any]:
    if kit == builtin_kit() or not (kit / MANIFEST).exists():  # our own manifest is for Claude Code alone
        return []
    listed = _object(kit / MANIFEST).get(part) or []
    return listed if isinstance(listed, list) else [listed]


def _inside(kit: Path, name: object) -> Path:
    path = kit / str(name)
    if not os.path.exists(path) or not path.resolve().is_relative_to(kit.resolve()):
        raise PawlError(f"{kit / MANIFEST} lists {name}, which is not in the plugin.", "Correct the path.")
    return path


def _object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(path, MAX_BYTES))
    except ValueError as error:
        raise PawlError(f"{path} is not JSON: {error}.", "Mend it.") from None
    if not isinstance(value, dict):
        raise PawlError(f"{path} is not a JSON object.", "Mend it.")
    return value
