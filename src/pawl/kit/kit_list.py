"""Adding to and removing from `kits:` in agent.yaml, leaving every other byte as it was."""

import json
import os
import re
from pathlib import Path

import yaml

from pawl.core.errors import PawlError
from pawl.core.text import decode, read_bytes, write_atomic
from pawl.kit.settings import read_settings
from pawl.kit.sources import GIT_URL, PINNED, builtin_names, pin, pin_plugin, split_entry


def listed(root: Path) -> list[str]:
    entries = read_settings(root / "agent.yaml").get("kits") or []
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise PawlError("`kits` in agent.yaml is not a list of names, paths and URLs.", "Write `kits: [NAME]`.")
    return entries


def entry_for(root: Path, source: str) -> str:
    """What the user typed, as it should stand in a committed file."""
    source, part = split_entry(Path.cwd(), source)
    return pin_plugin(root, _whole_entry(root, source), part) if part else _whole_entry(root, source)


def _whole_entry(root: Path, source: str) -> str:
    if re.match(r"https?://[^/]*:[^/]*@", source):
        raise PawlError("That URL holds a password, and agent.yaml is committed.", "Use a git credential helper.")
    if GIT_URL.match(source) or PINNED.fullmatch(source):
        return pin(root, source)
    folder = Path(os.path.expanduser(source)).resolve()
    if source in builtin_names() or not source or not folder.is_dir():
        return source
    if (folder / "HEAD").is_file() and (folder / "objects").is_dir():  # a bare repository has no files to read
        return pin(root, folder.as_uri())
    return f"./{folder.relative_to(root)}" if folder.is_relative_to(root) else str(folder)


def add(root: Path, entry: str) -> None:
    """A kit that is there at another commit keeps its place in the order."""
    entries = listed(root)
    at = next((n for n, old in enumerate(entries) if _source(root, old) == _source(root, entry)), len(entries))
    _edit(root / "agent.yaml", entries, at, entry)


def remove(root: Path, name: str) -> str:
    """Take out the kit with this entry, URL, path or last name, and return its entry."""
    entries = listed(root)
    exact = [entry for entry in entries if name == entry or _source(Path.cwd(), name) == _source(root, entry)]
    found = exact or [
        entry for entry in entries if re.split("[/#]", _source(root, entry))[-1].removesuffix(".git") == name
    ]
    if len(set(found)) != 1:
        problem = "names several kits" if found else "is not under `kits:` in agent.yaml"
        raise PawlError(f"{name} {problem}.", f"Give one of: {', '.join(found or entries)}." if entries else "")
    _edit(root / "agent.yaml", entries, entries.index(found[0]), None)
    return found[0]


def _source(base: Path, entry: str) -> str:
    entry, part = split_entry(base, entry)
    if part:
        return f"{_source(base, entry)}#{part}"
    if GIT_URL.match(entry) or PINNED.fullmatch(entry) or entry in builtin_names():
        return PINNED.sub(r"\1", entry)
    return os.path.realpath(base / os.path.expanduser(entry))


def _edit(path: Path, entries: list[str], at: int, entry: str | None) -> None:
    """Put `entry` at position `at`, or with None delete what is there."""
    saved, encoding = decode(read_bytes(path, 1_000_000)) if path.exists() else ("", "utf-8")
    mark = "\ufeff" if saved.startswith("\ufeff") else ""
    newline = "\r\n" if "\r\n" in saved else "\n"
    text = saved.removeprefix(mark).replace(newline, "\n")
    wanted = [*entries[:at], *([entry] if entry else []), *entries[at + 1 :]]
    written = entry if not entry or re.fullmatch(r"(\./|/|[a-z]{6})[\w./-]*", entry) else json.dumps(entry)
    try:
        edited = _splice(text, at, written)
        intact = _load(edited) == {**_load(text), "kits": wanted}
    except yaml.YAMLError:
        intact = False
    if not intact:
        raise PawlError(f"{path} is laid out in a way that Pawl cannot edit.", f"Set `kits: {json.dumps(wanted)}`.")
    write_atomic(path, (mark + edited.replace("\n", newline)).encode(encoding))


def _load(text: str) -> dict[str, object]:
    return dict(yaml.load(text.replace("\t", " "), yaml.BaseLoader) or {})


def _splice(text: str, at: int, item: str | None) -> str:
    top = yaml.compose(text.replace("\t", " "), yaml.BaseLoader)
    pairs = top.value if isinstance(top, yaml.MappingNode) else []
    key, node = next((pair for pair in pairs if pair[0].value == "kits"), (None, None))
    if key is None or node is None:
        margin = " " * pairs[0][0].start_mark.column if pairs else ""
        return (text and text.removesuffix("\n") + "\n") + f"{margin}kits:\n{margin}  - {item}\n"
    colon = text.index(":", key.end_mark.index) + 1
    if not isinstance(node, yaml.SequenceNode) or not node.value:
        return f"{text[:colon]} [{item}]{text[max(node.end_mark.index, colon) :]}"
    near = node.value[min(at, len(node.value) - 1)]
    start, end = near.start_mark.index, near.end_mark.index
    if item and at < len(node.value):
        return text[:start] + item + text[end:]
    if node.flow_style:
        if item:
            return f"{text[:end]}, {item}{text[end:]}"
        after, commas = re.subn(r"\A\s*, ?", "", text[end:])
        return (text[:start] if commas else re.sub(r", *\Z", "", text[:start])) + after
    line_start, line_end = text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end)
    if item:
        return f"{text[:line_end]}\n{text[line_start:start]}{item}{text[line_end:]}"
    return text[:colon] + (" []" if len(node.value) == 1 else "") + text[colon:line_start] + text[line_end + 1 :]
