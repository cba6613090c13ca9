"""The files in which checks are looked for: those of a commit, or those on disk."""

import json
import posixpath
import tomllib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Self

from pawl.core.text import plain_text
from pawl.workspace.git import Repo


class Files(NamedTuple):
    """Paths start at the repository's top, where a CI works."""

    paths: Collection[str]
    content: Callable[[str], bytes]
    home: str  # the kit's folder

    @classmethod
    def at(cls, repo: Repo, commit: str) -> Self:
        top = repo.top
        return cls(top.entries(commit).keys(), lambda path: top.content(commit, path), join(repo.prefix))

    @classmethod
    def on_disk(cls, repo: Repo) -> Self:
        top, listed = repo.top.root, repo.top.paths("ls-files", "--cached", "--others", "--exclude-standard")
        paths = {path for path in listed if (top / path).is_file()}
        return cls(paths, lambda path: (top / path).read_bytes(), join(repo.prefix))

    def has(self, folder: str, *names: str) -> str:
        """The path of the first of these that the folder has. May be empty."""
        return next((path for name in names if (path := join(folder, name)) in self.paths), "")

    def text(self, folder: str, *names: str) -> str:
        data = self.content(path) if (path := self.has(folder, *names)) else b""
        return "" if b"\0" in data else plain_text(data, path)

    def data(self, folder: str, name: str) -> dict[Any, Any]:
        """A JSON, TOML or YAML file's content. One that is broken says nothing: its own tool will explain it better."""
        import yaml

        parsers: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads}
        try:
            return mapping(parsers.get(posixpath.splitext(name)[1], yaml.safe_load)(self.text(folder, name)))
        except (ValueError, yaml.YAMLError):
            return {}


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def mapping(value: object, *keys: str) -> dict[Any, Any]:
    """The mapping under these keys. Empty if anything else is there."""
    found = value if isinstance(value, dict) else {}
    return mapping(found.get(keys[0]), *keys[1:]) if keys else found


def listed(value: object) -> list[Any]:
    """YAML lets one item stand for a list of it."""
    return value if isinstance(value, list) else [] if value is None else [value]
