"""Where a kit's parts are: by convention or, in a Claude Code plugin, by its manifest and its marketplace's listing."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.workspace.places import builtin_kit

MANIFEST = ".claude-plugin/plugin.json"
HOOKS = "hooks/hooks.json"
MAX_BYTES = 5_000_000


class KitFolder(NamedTuple):
    path: Path
    listing: Mapping[str, Any] = {}  # its entry in the marketplace that it was taken from

    @property
    def is_plugin(self) -> bool:
        """A plugin's Python files are programs for its command hooks, not ours to import.

        A folder with an agent.yaml is Pawl's kind of kit, unless it was taken from a marketplace.
        """
        marked = (self.path / ".claude-plugin").exists() or (self.path / HOOKS).exists()
        return bool(self.listing) or (marked and not (self.path / "agent.yaml").exists())

    @property
    def plugin_name(self) -> str:
        """Empty if it is not a plugin."""
        return str(self.listing.get("name") or self._manifest().get("name") or self.path.name) if self.is_plugin else ""

    def places(self, *parts: str) -> list[Path]:
        """The folders of these parts' names, then whatever is listed."""
        usual = [self.path / part for part in parts if not self._is_replaced(part)]
        return [*usual, *(inside(self.path, name) for part in parts for name in self._listed(part))]

    def hook_configs(self) -> list[Any]:
        """A plugin's hooks by event, from hooks/hooks.json and from those listed, inline or as files."""
        if not self.is_plugin:
            return []
        listed = self._listed("hooks")
        files = [self.path / HOOKS] if (self.path / HOOKS).exists() else []
        files += [inside(self.path, name) for name in listed if not isinstance(name, dict)]
        found = [*map(read_object, dict.fromkeys(files)), *(inline for inline in listed if isinstance(inline, dict))]
        return [config.get("hooks", config) for config in found]

    def _is_replaced(self, part: str) -> bool:
        """Several plugins can share one folder. The listing of each then names its own parts."""
        return part in self.listing and self.listing.get("strict") is False

    def _listed(self, part: str) -> list[Any]:
        values = [source.get(part) or [] for source in (self._manifest(), self.listing)]
        return [item for value in values for item in (value if isinstance(value, list) else [value])]

    def _manifest(self) -> dict[str, Any]:
        is_ours = self.path == builtin_kit()  # our own manifest is for Claude Code alone
        return read_object(self.path / MANIFEST) if (self.path / MANIFEST).exists() and not is_ours else {}


def inside(folder: Path, name: object) -> Path:
    """A path that a manifest or a marketplace lists."""
    path = folder / str(name)
    if not os.path.exists(path) or not path.resolve().is_relative_to(folder.resolve()):
        raise PawlError(f"{name} is listed, but is not in the plugin at {folder}.", "Correct the path.")
    return path


def read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(path, MAX_BYTES))
    except ValueError as error:
        raise PawlError(f"{path} is not JSON: {error}.", "Mend it.") from None
    if not isinstance(value, dict):
        raise PawlError(f"{path} is not a JSON object.", "Mend it.")
    return value
