"""Finding the Markdown files under a folder, through links, with a warning for each that cannot be reached."""

import os
from collections.abc import Iterator
from pathlib import Path

SKIPPED = (".", "node_modules", "__pycache__")


def markdown_files(place: Path, warnings: list[str], seen: set[str], main: str = "") -> Iterator[tuple[str, str]]:
    """Each file's path and its real path, as strings: for a thousand skills, pathlib costs more than the reading.

    `seen` holds real paths, so link cycles end. Files beside or below one called `main` belong to it, and are
    passed over.
    """
    waiting = [(str(place), os.path.realpath(place), os.path.isfile(place), False)] if os.path.lexists(place) else []
    while waiting:
        path, real, is_file, owned = waiting.pop()
        if real in seen:
            continue
        seen.add(real)
        if is_file:
            if real.lower().endswith((".md", ".markdown", ".mdc")):
                yield path, real
            elif ".md" in os.path.basename(path).lower() and not path.endswith(("~", ".bak", ".orig")):
                warnings.append(f"{path} was left out: its real name does not end in .md. Rename it.")
            continue
        try:
            entries = {entry.name: entry for entry in os.scandir(real) if not entry.name.startswith(SKIPPED)}
        except OSError as error:
            warnings.append(f"{path} was left out: {error.strerror}. Mend the link or its permissions.")
            continue
        owned = owned or (main in map(str.lower, entries) and not path.endswith(("/skills", "/commands")))
        for name, entry in sorted(entries.items(), reverse=True):
            target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            is_file = os.path.isfile(target) if entry.is_symlink() else entry.is_file()
            if not (owned and is_file) or name.lower() == main:
                waiting.append((f"{path}/{name}", target, is_file, owned))
