"""Notes: Markdown files in a folder for each kind, behind MEMORY.md, which has a line for each."""

import re
from pathlib import Path
from urllib.parse import unquote

from pawl.core.errors import ToolError
from pawl.memory import files

KINDS = ("fact", "procedure", "episode")
INDEX = "MEMORY.md"
LINK = re.compile(r"\]\(<?(?:\./)?([^):>]+\.md)>?\)")


def index(root: Path) -> list[str]:
    """The index's lines, oldest first. A merge may have repeated some."""
    lines = files.read(root, root / files.FOLDER / INDEX).split("\n")
    return list(dict.fromkeys(line.rstrip() for line in lines if line.strip()))


def target(line: str) -> str | None:
    """The note that a line of the index links to."""
    link = LINK.search(line)
    return unquote(link[1]) if link else None


def write(root: Path, kind: str, topic: str, text: str) -> Path:
    """Save a note and move its line to the end of the index; with no text, remove both."""
    folder, name = root / files.FOLDER, f"{kind}s/{files.slug(topic)}.md"
    if not files.read(root, folder / name) and not text:  # reading refuses a note with a merge conflict
        raise ToolError(f"The notes are empty, and there is no {kind} {topic!r} to forget.")
    lines = [line for line in files.read(root, folder / INDEX).splitlines() if target(line) != name]
    if text:
        title, gist = re.sub(r"[\[\]]", "", topic), " ".join(text.split())
        lines.append(f"- [{title}]({name}): {gist[:100]}{'...' if len(gist) > 100 else ''}")
    files.write(root, folder / name, text and f"# {topic}\n\n{text}\n")
    files.write(root, folder / INDEX, "".join(f"{line}\n" for line in lines))
    return folder / name
