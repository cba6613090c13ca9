"""Anyone's feature list, read and updated in place."""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.text import read_bytes, write_atomic
from pawl.features.dialect import Dialect, make_id
from pawl.features.entry import BadField, Entry
from pawl.features.feature import Feature, Status
from pawl.features.list_file import LIMIT, SHAPE, Contents, ListFile
from pawl.features.markdown_file import MarkdownFile
from pawl.features.order import ordered, rank
from pawl.kit.nearest import suggest
from pawl.workspace.places import find_root, sidecar_of

File = ListFile | MarkdownFile
PLAIN_ITEM = re.compile(r"(?m)^([-*+]|\d+\.) +[^\s[]")  # a Markdown list item with no checkbox


class FeatureList:
    """Each change starts from the file as it is now, is validated, and is written at once.

    A list that is given its `contents`, such as a commit's, lives in memory and never touches the files.
    """

    def __init__(self, path: Path, *contents: bytes) -> None:
        self.path, self._root, self._in_memory = path, find_root(path.parent), bool(contents)
        self._sidecar = sidecar_of(path)
        self._load(contents or read_list(path))
        if self._sidecar and not (contents or self.features) and PLAIN_ITEM.search(self._file.text):
            raise PawlError(f"{path} has a list, but no checkboxes.", "Start each task with `- [ ]`.")
        self._first = self._entries  # they show a spelling that the updates since may have removed

    def refresh(self) -> None:
        """Catch up with the file, after a restore or an edit."""
        if not self._in_memory and (contents := read_list(self.path)) != self.contents:
            self._load(contents)
            self._first = self._entries

    @property
    def contents(self) -> Contents:
        return self._file.contents

    @property
    def tags(self) -> list[str]:
        """Task Master's, the chosen one first."""
        return self._file.tags if isinstance(self._file, ListFile) else []

    def copy(self) -> "FeatureList":
        """The same list in memory."""
        return FeatureList(self.path, *self.contents)

    def entries(self) -> dict[str, Entry]:
        return {feature.id: entry for feature, entry in zip(self.features, self._entries, strict=True)}

    def replace_entries(self, entries: list[dict[str, Any]]) -> None:
        self._save(self._file.with_entries(entries))

    def put(self, id: str, raw: dict[str, Any]) -> None:
        """Replace one entry, or append it. The text of the others stays as it is."""
        if id in self._places:
            self._save(self._file.with_entry(self._places[id], raw))
        else:
            self.replace_entries([*self._file.entries, raw])

    def find(self, id: str) -> Feature | None:
        return self.features[self._places[id]] if id in self._places else None

    def in_order(self) -> list[Feature]:
        return list(self._ordered)

    def get(self, id: str) -> Feature:
        if id not in self._places:
            raise PawlError(f"{self.path} has no feature `{id}`.", suggest(id, self._places) or "The list is empty.")
        return self.features[self._places[id]]

    def update(
        self,
        id: str,
        *,
        status: Status | None = None,
        evidence: Sequence[str] | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        """`notes` merge into the entry's `pawl` key; a None removes that note."""
        self.refresh()
        index = self._places[self.get(id).id]
        raw = Dialect(self._first + self._entries).changed(self._entries[index], status, evidence, notes or {})
        self._save(self._file.with_entry(index, raw))

    def add(self, entries: Sequence[Mapping[str, Any]]) -> list[str]:
        """Append entries, given in Pawl's own field names, and return their ids. One bad entry stops them all."""
        self.refresh()
        dialect, count = Dialect(self._entries), len(self.features)
        taken = {*self._places, *self._file.reserved, *(str(entry["id"]) for entry in entries if entry.get("id"))}
        added = []
        for entry in entries:
            added.append(dialect.new(entry, taken))
            taken.add(str(Entry(added[-1], self._root).get("id")))
        try:
            self._save(self._file.with_entries(self._file.entries + added))
        except PawlError as error:
            problem = error.problem.removeprefix(str(self.path)).partition(": ")[2] or error.problem
            raise PawlError(f"Nothing was added to {self.path}: {problem}", error.fix) from None
        return [feature.id for feature in self.features[count:]]

    def _save(self, contents: Contents) -> None:
        """The sidecar goes first, so that a kill never leaves a ticked box without its evidence."""
        if contents != (before := self.contents):
            self._load(contents)
            for path, old, new in reversed(list(zip(files_of(self.path), before, contents, strict=True))):
                if new != old and not self._in_memory:
                    write_atomic(path, new)

    def _load(self, contents: Contents) -> None:
        file: File
        if self._sidecar:
            file = MarkdownFile(self.path, self._sidecar, contents, self._root)
        else:
            file = ListFile(self.path, contents[0])
        for index, raw in enumerate(file.entries):
            if not isinstance(raw, dict):
                raise file.error([index], "a feature must be an object", SHAPE)
        entries = [Entry(raw, self._root) for raw in file.entries]
        features = _features(file, entries)
        self._ordered = _in_order(file, entries, features)
        self._file, self._entries, self.features = file, entries, features
        self._places = {feature.id: index for index, feature in enumerate(features)}


def files_of(path: Path) -> list[Path]:
    """The list and, if it is Markdown, its sidecar, which need not exist."""
    return [path, *filter(None, [sidecar_of(path)])]


def read_list(path: Path) -> Contents:
    if not path.exists():
        raise PawlError(f"There is no feature list at {path}.", "Run `pawl init` to make one.")
    return tuple(read_bytes(each, LIMIT) if each.exists() else b"" for each in files_of(path))


def _features(file: File, entries: list[Entry]) -> list[Feature]:
    taken = {str(entry.get("id")).strip() for entry in entries}
    places: dict[str, int] = {}
    features = []
    for index, entry in enumerate(entries):
        try:
            if not (id := entry.id()):
                if not entry.title():
                    raise file.error([index], "a feature has neither an id nor a description", SHAPE)
                taken.add(id := make_id(entry.title(), taken))
            features.append(entry.feature(id))
        except BadField as bad:
            raise file.error([index, bad.key], bad.problem, bad.fix) from None
        except RecursionError:
            raise file.error([index], "this feature nests too deeply", "Flatten its fields.") from None
        if places.setdefault(id, index) != index:
            problem = f"the id `{id}` is already used on line {file.line([places[id]])}"
            raise file.error([index], problem, "Give each feature an id of its own.")
    return features


def _in_order(file: File, entries: list[Entry], features: list[Feature]) -> list[Feature]:
    places = {feature.id: index for index, feature in enumerate(features)}
    first_with: dict[tuple[str, ...], int] = {}
    for index, feature in enumerate(features):
        first_with.setdefault(feature.depends_on, index)
    for depends_on, index in first_with.items():
        for id in depends_on:
            if id not in places:
                problem = f"`{features[index].id}` depends on `{id}`, which is not in the list"
                raise file.error([index, entries[index].keys["depends_on"]], problem, suggest(id, places))
    try:
        return ordered(features, [rank(entry.get("priority")) for entry in entries])
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"the dependencies form a cycle: {' -> '.join(cycle)}"
        raise file.error([places[cycle[0]]], problem, "Remove one of them.") from None
