"""Reading a project's files. One that is missing or broken says nothing here: its own tool will explain it better."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pawl.core.text import read_text
from pawl.workspace import globs

LIMIT = 50_000_000  # bytes; lock files grow large


def text_of(path: Path) -> str:
    return read_text(path, LIMIT) if path.is_file() else ""


def file_matches(path: Path, pattern: bytes) -> bool:
    return path.is_file() and bool(re.search(pattern, path.read_bytes()))


def read_manifest(path: Path) -> dict[str, Any]:
    import yaml

    parsers: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}
    try:
        content = parsers[path.suffix](text_of(path))
    except (ValueError, yaml.YAMLError):
        return {}
    return content if isinstance(content, dict) else {}


def folders_with(manifest: str, root: Path, patterns: Iterable[str]) -> set[Path]:
    """The folders that a workspace's patterns match. One that begins with `!` takes some out again."""
    folders: set[Path] = set()
    for pattern in [each for glob in patterns for each in globs.expand(glob)]:
        matches = {path.parent for path in root.glob(f"./{pattern.lstrip('!')}/{manifest}")}
        folders = folders - matches if pattern.startswith("!") else folders | matches
    return folders
