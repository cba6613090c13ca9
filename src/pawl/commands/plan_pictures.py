"""The pictures of a goal that is being planned, which must reach the sessions that build it."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import quote

from pawl.core.errors import PawlError, ToolError
from pawl.core.images import Image
from pawl.core.text import write_atomic
from pawl.features.spec_pictures import MOST_SHOWN, links, pictures_of


def goal_for(picture: Path) -> str:
    """The spec for `pawl plan mockup.png`."""
    return f"Build what this mock-up shows.\n\n![Mock-up]({quote(picture.name)})\n"


class GoalPictures:
    """`file` holds the goal. Without one, its links start from the current folder."""

    def __init__(self, root: Path, goal: str, file: Path | None) -> None:
        self._root, self._file = root, file
        self._found: dict[str, Path] = {}  # by link
        self.missing: list[str] = []
        for link in links(goal):
            places = [(file.parent if file else Path.cwd()) / link, root / link.lstrip("/")]
            if place := next(filter(os.path.isfile, places), None):
                self._found[link] = place.resolve()
            else:
                self.missing.append(link)

    def images(self) -> list[Image]:
        try:
            return [Image(path.read_bytes(), link) for link, path in list(self._found.items())[:MOST_SHOWN]]
        except ToolError as error:
            raise PawlError(str(error)) from None

    def paragraph(self) -> str:
        """Links from a spec to the copies beside it."""
        lines = [f"- `{link}`: ![]({self._copy_name(link)})" for link in self._found]
        return "\n".join(["\n\nCopies of the pictures:", *lines, ""]) if lines else ""

    def are_in_place(self) -> bool:
        """Whether the goal's own file leads a session to all of them."""
        reached = pictures_of(self._root, os.path.relpath(self._file, self._root)) if self._file else []
        return set(self._found.values()) <= {(self._root / path).resolve() for path in reached}

    def copy_to(self, folder: Path) -> None:
        for link, path in self._found.items():
            write_atomic(folder / self._copy_name(link), path.read_bytes())

    def _copy_name(self, link: str) -> str:
        digest = hashlib.sha256(self._found[link].read_bytes()).hexdigest()[:8]
        return f"{digest}-{re.sub(r'[^A-Za-z0-9.]+', '-', Path(link).name)}"
