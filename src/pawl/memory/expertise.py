"""Mental models: YAML files of `expertise:` entries, each tied to the files that it describes.

A new topic gets a file of its own, so two branches that learn different things merge cleanly. Where both write on one
topic, git keeps the lines of both. So the notes come last and each other field has one line, and a field may repeat.
"""

import re
import sys
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

import yaml

from pawl.core.errors import PawlError
from pawl.memory import anchors, files

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
FIELDS = ("topic", "notes", "files", "last_updated")
SHAPE = "It should hold `expertise:`, a list of entries with `topic` and `notes`."


class Entry(NamedTuple):
    topic: str
    notes: str
    last_updated: str
    files: dict[str, str]  # anchor: hash; a person may list paths with no hash
    path: Path

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(map(anchors.path_of, self.files)))

    def recency(self) -> tuple[list[str], int]:
        """A date in any form but 2026-03-02 is ambiguous, so it counts as old and cannot push a new entry out."""
        return re.findall(r"^\d{4}-\d\d-\d\d", self.last_updated), self.path.stat().st_mtime_ns

    def changes(self, root: Path) -> list[str]:
        """How the code that it rests on differs from when it was written."""
        return [change for anchor, then in self.files.items() if (change := anchors.change(root, anchor, then))]


class Stale(NamedTuple):
    entry: Entry
    changes: list[str]


def read(root: Path, path: Path) -> list[Entry]:
    text = files.read(root, path)
    if path.suffix == ".md":
        return [Entry(path.stem, text.strip(), "", {}, path)]
    return [_entry(node, text, path) for node in _nodes(text, path)]


def write(root: Path, entry: Entry) -> None:
    """Put `entry` in its file, or with no notes take it out. The file's other entries and comments stay as they are."""
    same = [each for each in read(root, entry.path) if files.plain(each.topic) == files.plain(entry.topic)]
    for _ in same[1:]:  # a merge can leave a topic twice
        _write_first(root, entry._replace(notes=""))
    _write_first(root, entry)


def _write_first(root: Path, entry: Entry) -> None:
    text = files.read(root, entry.path)
    nodes = _nodes(text, entry.path)
    dumped = _dumped(entry)
    before = [_entry(node, text, entry.path) for node in nodes]
    at = next((n for n, old in enumerate(before) if files.plain(old.topic) == files.plain(entry.topic)), len(nodes))
    wanted = [*before[:at], *([entry] if entry.notes else []), *before[at + 1 :]]
    column = nodes[0].start_mark.column if nodes else 4
    item = indent(dumped, " " * column).lstrip() if entry.notes else ""
    item = item and f"{'- ':>{column}}{item}"
    if not nodes:
        comments = "".join(re.findall(r"^#.*\n", text + "\n", re.M))
        text = f"{comments}expertise:\n{item}"
    else:
        lines = (text.removesuffix("\n") + "\n").splitlines(keepends=True)
        end = _last_line(nodes[min(at, len(nodes) - 1)])
        lines[nodes[at].start_mark.line if at < len(nodes) else end : end] = [item]
        text = "".join(lines)
    try:
        intact = [_entry(node, text, entry.path) for node in _nodes(text, entry.path)] == wanted
    except PawlError:
        intact = False
    if not intact:
        raise PawlError(f"{entry.path} cannot be updated safely.", "Start each of its entries with `- topic:`.")
    files.write(root, entry.path, "" if text.strip() == "expertise:" else text)


def _dumped(entry: Entry) -> str:
    dump = partial(yaml.safe_dump, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    fields = {"topic": entry.topic, "last_updated": entry.last_updated}
    head = dump({key: value for key, value in fields.items() if value})
    rests_on = f"files: {dump(entry.files, default_flow_style=True)}" if entry.files else ""
    notes = str(dump(entry.notes, default_style="|")).removesuffix("...\n")
    return f"{head}{rests_on}notes: {notes}"


def _nodes(text: str, path: Path) -> list[yaml.Node]:
    """The entries as nodes, which know their lines and keep `no` and `1.10` as they were written."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, LOADER)):
            raise PawlError(f"{path} holds a YAML alias.", "Quote text that starts with `*`.")
        top = yaml.compose(text, LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else path
        raise PawlError(
            f"{where}: {getattr(error, 'problem', 'not YAML')}.", "Quote text that holds `: `, and indent with spaces."
        ) from None
    listed = _fields(top, path).get("expertise") if isinstance(top, yaml.MappingNode) else top
    if top is None or (listed is not None and not listed.value):
        return []
    if not isinstance(listed, yaml.SequenceNode):
        raise PawlError(f"{path} is not a mental model.", SHAPE)
    return list(listed.value)


def _fields(node: yaml.Node, path: Path) -> dict[str, yaml.Node]:
    fields = {str(key.value).lower(): value for key, value in node.value}
    if len(fields) < len(node.value):
        raise PawlError(f"{path}:{node.start_mark.line + 1}: a key is given twice.", "Start each entry with `- `.")
    return fields


def _entry(node: yaml.Node, text: str, path: Path) -> Entry:
    fields: dict[str, list[yaml.Node]] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        fields.setdefault(str(key.value).lower(), []).append(value)
    where = f"{path}:{node.start_mark.line + 1}"
    if "topic" not in fields or "notes" not in fields:
        raise PawlError(f"{where}: an entry lacks its topic or notes.", SHAPE)
    if len(fields["topic"]) > 1:
        raise PawlError(f"{where}: a key is given twice.", "Start each entry with `- `.")
    hashes = {name: digest for each in fields.get("files", ()) for name, digest in _hashes(each).items()}
    day = max(map(_prose, fields.get("last_updated", ())), default="")
    notes = [_prose(each) + _after_hash(each, text) for each in fields["notes"]]
    notes += [f"{key}: {_prose(each)}" for key, values in fields.items() if key not in FIELDS for each in values]
    return Entry(_prose(fields["topic"][0]), "\n".join(dict.fromkeys(notes)), day, hashes, path)


def _hashes(node: yaml.Node) -> dict[str, str]:
    if isinstance(node, yaml.MappingNode):
        return {str(name.value): str(digest.value) for name, digest in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {str(name.value): "" for name in node.value}
    return {name.strip(): "" for name in node.value.split(",") if name.strip()}


def _prose(node: yaml.Node) -> str:
    if isinstance(node, yaml.SequenceNode):
        return "\n".join(f"- {_prose(item)}" for item in node.value)
    if isinstance(node, yaml.MappingNode):
        return "\n".join(f"{_prose(key)}: {_prose(value)}" for key, value in node.value)
    return str(node.value).strip()


def _after_hash(node: yaml.Node, text: str) -> str:
    """YAML takes the end of `notes: see issue #12 first` for a comment; its author did not."""
    if not isinstance(node, yaml.ScalarNode) or node.style:
        return ""
    rest = "".join(text.splitlines()[node.end_mark.line : node.end_mark.line + 1])[node.end_mark.column :]
    return rest.rstrip() if rest.lstrip().startswith("#") else ""


def _last_line(node: yaml.Node) -> int:
    """The line after a node's own text. A block's end mark lies further on, past any comments."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _last_line(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.line + (node.end_mark.column > 0))
