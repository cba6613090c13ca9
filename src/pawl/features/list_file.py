"""A JSON list as a file: its encoding, its syntax, and where in it the entries are."""

import json
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.text import decode
from pawl.features import json_text
from pawl.features.statuses import fold

LIMIT = 20_000_000  # bytes
CONTAINERS = ("features", "userstories", "stories", "tasks")
SHAPE = 'The simplest list is {"features": [{"id": "login", "description": "..."}]}.'
Contents = tuple[bytes, ...]  # of a list's files: the list itself, then any sidecar


class ListFile:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.contents: Contents = (data,)
        self.reserved: set[str] = set()  # ids in use by something other than an entry
        self.tags: list[str] = []  # Task Master's, the chosen one first
        self.text, self.encoding = decode(data)
        document = self._parse()
        self.route = self._locate(document)
        for key in self.route:
            document = document[key]
        self.entries: list[Any] = document

    def with_entry(self, index: int, raw: dict[str, Any]) -> Contents:
        return (self._patched([index], raw),)

    def with_entries(self, entries: list[dict[str, Any]]) -> Contents:
        return (self._patched([], entries),)

    def _patched(self, route: json_text.Route, value: Any) -> bytes:
        """The file's bytes with `value` at `route` among the entries."""
        escapes = self.text.removeprefix("\ufeff").isascii() and "\\u" in self.text
        try:
            return json_text.patch(self.text, [*self.route, *route], value, escapes).encode(self.encoding)
        except UnicodeEncodeError:
            return json_text.patch(self.text, [*self.route, *route], value, True).encode(self.encoding)

    def error(self, route: json_text.Route, problem: str, fix: str) -> PawlError:
        return PawlError(f"{self.path}, line {self.line(route)}: {problem}.", fix)

    def line(self, route: json_text.Route) -> int:
        return json_text.line_of(self.text, json_text.find(self.text, [*self.route, *route]).start)

    def _parse(self) -> Any:
        if "\0" in self.text:
            raise PawlError(f"{self.path} is not a text file.", "Save it as UTF-8.")
        if not self.text.strip("\ufeff \t\r\n"):
            raise PawlError(f"{self.path} is empty.", 'Write {"features": []} in it.')
        repeats = []

        def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(built := dict(pairs)) < len(pairs):
                repeats.append(built)
            return built

        text = self.text.removeprefix("\ufeff")
        try:
            document = json.loads(text, object_pairs_hook=build)
            repeated = json_text.repeated_key(text) if repeats else None
        except json.JSONDecodeError as error:
            where = f"{self.path}, line {json_text.line_of(text, error.pos)}, column {error.colno}"
            fix = "Mend it there. JSON needs straight double quotes and allows no comments or trailing commas."
            raise PawlError(f"{where}: this is not JSON ({error.msg}).", fix) from None
        except (RecursionError, ValueError):
            raise PawlError(f"{self.path} nests too deeply or holds too long a number.", SHAPE) from None
        if repeated:
            line = json_text.line_of(text, repeated.start)
            raise PawlError(f"{self.path}, line {line}: `{repeated.key}` is given twice.", "Keep one of them.")
        return document

    def _locate(self, document: Any) -> list[str]:
        if isinstance(document, list):
            return []
        if key := _container(document):
            return [key]
        groups = document if isinstance(document, dict) else {}
        tags = {tag: [tag, key] for tag, group in groups.items() if (key := _container(group))}  # Task Master's shape
        if tags:
            from pawl.features.tags import chosen_tag

            chosen = chosen_tag(self.path, list(tags))
            self.tags = [chosen, *(tag for tag in tags if tag != chosen)]
            return tags[chosen]
        raise PawlError(f"{self.path} has no list under `features`, `userStories` or `tasks`.", SHAPE)


def _container(group: Any) -> str | None:
    lists = {fold(key): key for key in group if isinstance(group[key], list)} if isinstance(group, dict) else {}
    return next((lists[name] for name in CONTAINERS if name in lists), None)
