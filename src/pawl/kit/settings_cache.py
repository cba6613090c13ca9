"""Settings for commands that must start at once: a JSON copy, good until one of the files behind it changes."""

import json
import os
from contextlib import suppress
from pathlib import Path

from pawl.core.settings import Settings
from pawl.workspace.places import builtin_kit, state_dir


def cached_settings(root: Path) -> tuple[Settings, list[Path]]:
    """The settings, and the folders that hold the kit's tools and hooks, lowest layer first."""
    path = state_dir(root) / "settings.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        copy = json.loads(path.read_bytes())
        if copy["stamps"] == _stamps(root, copy["kits"]):
            return Settings(copy["values"]), [Path(layer) for layer in copy["layers"]]
    return _refresh(root, path)


def stamp(path: str | Path) -> str:
    """Differs whenever the file has been written, replaced, made or removed."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_ino} {found.st_size} {found.st_ctime_ns}"


def _stamps(root: Path, kits: list[str]) -> dict[str, str]:
    folders = [str(root), str(builtin_kit()), *kits]
    files = [f"{folder}/{name}" for folder in folders for name in ("agent.yaml", "settings.schema.json")]
    return {file: stamp(file) for file in files}


def _refresh(root: Path, path: Path) -> tuple[Settings, list[Path]]:
    from pawl.core.text import write_atomic
    from pawl.kit.load import Kit

    before = _stamps(root, [])  # so that an edit made while the kit loads is not missed
    kit = Kit(root)
    kits = [str(folder) for folder in kit.folders]
    copy = {"stamps": _stamps(root, kits) | before, "kits": kits, "layers": kit.layers, "values": kit.settings.values}
    write_atomic(path, json.dumps(copy, default=str).encode())
    return kit.settings, kit.layers
