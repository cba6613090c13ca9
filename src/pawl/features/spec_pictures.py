"""The pictures that a spec links to, such as mock-ups."""

import os
import re
from collections.abc import Iterable
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from pawl.core.errors import ToolError
from pawl.core.images import SUFFIXES, Image
from pawl.core.text import decode

MOST_SHOWN = 6  # unasked; the model can read the others
WITH_SPACES = re.compile(r"(\]\()([^()<>\"'\n]* [^()<>\"'\n]*\.\w+)\)")  # not Markdown, but people write it
REMOTE = re.compile(r"[a-zA-Z][\w+.-]+:|//")


def is_picture(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def links(text: str) -> list[str]:
    """The local pictures that Markdown or HTML shows or links to, in order. Those in code blocks do not count."""
    if not any(suffix in text.lower() for suffix in SUFFIXES):
        return []
    from markdown_it import MarkdownIt

    found = _Addresses()
    found.feed(MarkdownIt().render(WITH_SPACES.sub(r"\1<\2>)", text)))
    paths = (unquote(re.split("[?#]", address)[0]).strip() for address in found.addresses if not REMOTE.match(address))
    return list(dict.fromkeys(path for path in paths if is_picture(path) and "\0" not in path))


def pictures_of(root: Path, spec: str | None) -> list[str]:
    """Those that are files under `root`, as paths from it. A spec may itself be a picture."""
    if not spec or not _is_file_under(root, spec):
        return []
    if is_picture(spec):
        return [os.path.normpath(spec)]
    linked = links(decode((root / spec).read_bytes())[0])
    paths = (os.path.normpath(os.path.join(os.path.dirname(spec), link).lstrip("/")) for link in linked)
    return [path for path in dict.fromkeys(paths) if _is_file_under(root, path)]


def with_pictures(root: Path, specs: Iterable[str | None]) -> set[str]:
    """These specs' paths, and their pictures'."""
    named = {os.path.normpath(spec) for spec in specs if spec}
    return named.union(*(pictures_of(root, spec) for spec in named))


def mockups(root: Path, spec: str | None) -> list[Image]:
    """The first few of a spec's pictures. A damaged one is left out; `read_file` says what is wrong with it."""
    images = []
    for path in pictures_of(root, spec)[:MOST_SHOWN]:
        try:
            images.append(Image((root / path).read_bytes(), f"From the spec: {path}"))
        except ToolError:
            continue
    return images


def _is_file_under(root: Path, path: str) -> bool:
    return os.path.isfile(root / path) and (root / path).resolve().is_relative_to(root.resolve())


class _Addresses(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.addresses: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.addresses += [value for name, value in attrs if value and (tag, name) in (("img", "src"), ("a", "href"))]
