"""The secrets that one tree adds to another: keys, by their shape, and the values of the user's secret files."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pawl.core.text import decode, some
from pawl.workspace.git import Repo
from pawl.workspace.masks import committed, key_spans, with_masks
from pawl.workspace.read_rules import ReadRules
from pawl.workspace.secret_files import ignored_secret_files
from pawl.workspace.secret_values import Span, certain_spans, values_in


class Leak(NamedTuple):
    path: str
    names: str  # of the secrets
    masked: bytes  # the file, with masks in their place


def leaks(user: Repo, base: str, tree: str) -> list[Leak]:
    """What `base` holds already, in any file, is no leak: so a test's fixture can be moved or copied."""
    if not (files := dict(_changed(user, base, tree))):
        return []
    values = [value for path in ignored_secret_files(user.root, ReadRules(user.root)) for value in values_in(path)]
    found = []
    for path, (text, encoding) in files.items():
        spans = [*certain_spans(values, text), *key_spans(text)]
        if spans := _new(spans, text, user.root, base):
            names = some(dict.fromkeys(span.name.partition(" #")[0] for span in spans), 5)
            found.append(Leak(path, names, with_masks(text, spans).encode(encoding, "replace")))
    return found


def without_leaks(user: Repo, base: str, tree: str) -> str:
    for leak in leaks(user, base, tree):
        tree = user.with_content(tree, leak.path, leak.masked)
    return tree


def _new(spans: list[Span], text: str, root: Path, base: str) -> list[Span]:
    old = committed(root, base, {text[start:end] for start, end, _ in spans})
    return [span for span in spans if text[span.start : span.end] not in old]


def _changed(repo: Repo, base: str, tree: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each added or changed file, with its text and encoding."""
    listed = repo.read_objects([base, tree], "diff-tree", "-z", "-r", "--no-renames", "--diff-filter=d", base, tree)
    fields = os.fsdecode(listed).split("\0")[:-1]
    entries = {path: entry.split() for entry, path in zip(fields[::2], fields[1::2], strict=True)}
    blobs = {path: blob for path, (_, mode, _, blob, _) in entries.items() if mode != "160000"}  # not a submodule
    contents = io.BytesIO(repo.raw("cat-file", "--batch", stdin="\n".join(blobs.values()).encode()) if blobs else b"")
    for path in blobs:
        size = int(contents.readline().split()[2])
        yield repo.relative(path), decode(contents.read(size + 1)[:size])
