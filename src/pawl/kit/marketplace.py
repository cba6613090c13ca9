"""A Claude Code marketplace: a folder that lists plugins, of its own or in other repositories."""

import os
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.kit.nearest import nearest
from pawl.kit.plugins import read_object

MARKETPLACE = ".claude-plugin/marketplace.json"


class Listing(NamedTuple):
    fields: dict[str, Any]
    path: str  # of the plugin, in the marketplace's folder or in the repository at `url`
    url: str = ""
    ref: str = ""  # a commit, a branch or a tag


def offer(folder: Path, source: str) -> str:
    """How to add one of the plugins in `folder`, which the user knows as `source`. Empty if it lists none."""
    lines = [
        "  " + textwrap.shorten(f"{name}: {fields.get('description', '')}", 116, placeholder="...")
        for name, fields in _plugins(folder).items()
    ]
    return "\n".join([f"Add one of its plugins with `pawl kit add '{source}#NAME'`:", *lines]) if lines else ""


def find_listing(folder: Path, name: str) -> Listing:
    if not (plugins := _plugins(folder)):
        raise PawlError(f"{folder} is not a marketplace: no {MARKETPLACE} lists plugins.", f"Leave out #{name}.")
    if name not in plugins:
        meant = nearest(name, plugins, 0.6)
        fix = f"Did you mean {meant}?" if meant else "`pawl kit add` without the # lists them."
        raise PawlError(f"The marketplace has no plugin {name}.", fix)
    fields = plugins[name]
    source: Any = fields.get("source")
    match source:
        case str():
            return Listing(fields, source if source.startswith(".") else os.path.join(_plugin_root(folder), source))
        case {"source": "github", "repo": str(url)} | {"source": "url" | "git-subdir", "url": str(url)}:
            url = url if ":" in url else f"https://github.com/{url}.git"
            return Listing(fields, str(source.get("path", ".")), url, str(source.get("sha") or source.get("ref") or ""))
    problem = f"The plugin {name} is neither in a folder of the marketplace nor in a git repository."
    raise PawlError(problem, "Install it yourself, and add its folder.")


def _plugins(folder: Path) -> dict[str, dict[str, Any]]:
    listed = read_object(folder / MARKETPLACE).get("plugins", []) if (folder / MARKETPLACE).exists() else []
    if not isinstance(listed, list) or not all(isinstance(each, dict) and "name" in each for each in listed):
        raise PawlError(f"{folder / MARKETPLACE} has the wrong shape.", "Make `plugins` a list of named entries.")
    return {str(each["name"]): each for each in listed}


def _plugin_root(folder: Path) -> str:
    match read_object(folder / MARKETPLACE):
        case {"metadata": {"pluginRoot": str(path)}}:
            return path
    return "."
