"""Pawl's tools under Claude Code's names and fields, and back. A tool that only one side has passes as it is."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Our name: their name, and their name for each of our arguments.
TOOLS = {
    "bash": ("Bash", {"command": "command", "timeout": "timeout"}),
    "read_file": ("Read", {"path": "file_path", "offset": "offset", "limit": "limit"}),
    "edit_file": ("Edit", {"path": "file_path", "old_string": "old_string", "new_string": "new_string"}),
    "write_file": ("Write", {"path": "file_path", "content": "content"}),
    "list_files": ("Glob", {"pattern": "pattern"}),
    "grep": ("Grep", {"pattern": "pattern", "path": "path"}),
    "load_skill": ("Skill", {"name": "skill"}),
}
OUR_NAMES = {theirs: ours for ours, (theirs, _) in TOOLS.items()}


def to_claude(name: str, arguments: Mapping[str, Any], root: Path) -> tuple[str, dict[str, Any]]:
    """`tool_name` and `tool_input`: paths become absolute, and seconds become milliseconds."""
    if name not in TOOLS:
        return name, dict(arguments)
    theirs, fields = TOOLS[name]
    values = {key: value for key, value in arguments.items() if value is not None}
    if isinstance(values.get("path"), str):
        values["path"] = os.path.normpath(root / values["path"])
    if isinstance(values.get("timeout"), int | float):
        values["timeout"] = round(values["timeout"] * 1000)
    return theirs, {fields.get(key, key): value for key, value in values.items()}


def from_claude(name: str, fields: Mapping[str, Any], root: Path) -> tuple[str, dict[str, Any]]:
    """Our tool's name and arguments. Fields that it lacks are left out, and a path inside `root` becomes relative."""
    if name not in OUR_NAMES:
        return name, dict(fields)
    ours = OUR_NAMES[name]
    values = {key: fields[field] for key, field in TOOLS[ours][1].items() if field in fields}
    if isinstance(values.get("path"), str) and (path := Path(os.path.normpath(values["path"]))).is_relative_to(root):
        values["path"] = path.relative_to(root).as_posix()
    if isinstance(values.get("timeout"), int | float):
        values["timeout"] = math.ceil(values["timeout"] / 1000)
    return ours, values
