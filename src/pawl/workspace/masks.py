"""Putting masks in place of secrets, in all that a model is sent."""

import os
import re
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.core.redact import find_keys
from pawl.workspace.git_command import ask_git
from pawl.workspace.places import top_of
from pawl.workspace.read_rules import ReadRules
from pawl.workspace.secret_files import ignored_secret_files, is_env_file, listed_secret_files
from pawl.workspace.secret_values import Span, Value, anywhere, certain_spans, is_trivial, lines_of, values_in

MASK = r"\[masked ([^\]\n]+)\]"
FRESH = 60  # seconds until the secret files are looked for again
MOST_LINES = 2000  # of denied files, the smallest first: a rule may name a whole folder of code


class Masks:
    """`root` is the workspace and, if that is in a checkout, `origin` is the top of the user's tree.

    `memo` keeps what git was asked. It is plain JSON and holds no secret, so a hook process can pass it to the next.
    """

    def __init__(self, root: Path, origin: Path | None = None, memo: dict[str, Any] | None = None) -> None:
        self._root, self._origin, self._memo = root, origin, {} if memo is None else memo
        self._values: dict[Value, None] = {}  # only grows, so a value stays masked when its file is moved
        self._stamps: dict[str, int] = {}
        self._private: set[str] = set()  # doubtful values that the project does not show

    def mask(self, text: str) -> str:
        return with_masks(text, self._spans(text))

    def unmask(self, text: str, original: str) -> str:
        """`text`, with the masks that a model saw in `original` turned back. One that hid two values stays."""
        hidden: dict[str, set[str]] = {}
        for start, end, name in _apart(self._spans(original)):
            hidden.setdefault(name, set()).add(original[start:end])
        return re.sub(MASK, lambda mask: min(hidden[mask[1]]) if len(hidden.get(mask[1], ())) == 1 else mask[0], text)

    def has_mask(self, text: str) -> bool:
        """Whether `text` holds one of these masks, and not just words that look like one."""
        names = re.findall(MASK, text)
        known = {value.name for value in self._current()} if names else set()
        return any(name in known or re.search(r" #[0-9a-f]{6}$", name) for name in names)

    def _spans(self, text: str) -> list[Span]:
        seen = [value for value in self._current() if value.text in text]
        doubtful = [value for value in seen if not value.sure and not is_trivial(value.text)]
        public = self._public({value.text for value in doubtful})
        private = [span for value in doubtful if value.text not in public for span in anywhere(value, text)]
        return [*certain_spans(seen, text), *private, *key_spans(text)]

    def _public(self, texts: set[str]) -> Collection[str]:
        """A value that the project's own files show, such as its name, is no secret."""
        public: list[str] = self._memo.setdefault("public", [])
        if new := texts.difference(public, self._private):
            public += committed(self._root, "HEAD", new, but={*self._memo["files"]})
            self._private |= new
        return public

    def _current(self) -> Collection[Value]:
        if time.time() - self._memo.get("time", 0) > FRESH:
            self._look_for_files()
        at_top = [f"{self._root}/{name}" for name in _names_in(self._root) if ".env" in name and is_env_file(name)]
        for path in [*at_top, *self._memo["read"]]:
            with suppress(OSError):
                if (stamp := os.stat(path).st_ctime_ns) != self._stamps.get(path):
                    self._stamps[path] = stamp
                    lines = lines_of(path)[:MOST_LINES] if path in self._memo["denied"] else []
                    self._values |= dict.fromkeys([*values_in(path), *lines])
        return self._values

    def _look_for_files(self) -> None:
        rules = ReadRules(self._root, self._origin)
        files = listed_secret_files(self._root, rules)
        files += [path for tree in (self._root, self._origin) if tree for path in ignored_secret_files(tree, rules)]
        files = [path for path in dict.fromkeys(files) if os.path.isfile(path)]
        denied = sorted((path for path in files if rules.deny(Path(path))), key=os.path.getsize)
        kept, room = [], MOST_LINES
        while denied and room > 0:
            kept.append(denied.pop(0))
            room -= len(lines_of(kept[-1]))
        read = [path for path in files if path not in denied or is_env_file(path)]
        self._memo |= {"time": time.time(), "files": files, "read": read, "denied": kept}


def key_spans(text: str) -> Iterator[Span]:
    """A checksum tells two keys apart, for the model and for `unmask`."""
    for start, end, kind in find_keys(text):
        yield Span(start, end, f"{kind} #{zlib.crc32(text[start:end].encode()) >> 8:06x}")


def with_masks(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end, name in _apart(spans):
        parts += [text[done:start], f"[masked {name}]"]
        done = end
    return "".join([*parts, text[done:]])


def committed(root: Path, revision: str, texts: Collection[str], but: Collection[str] = ()) -> set[str]:
    """Those of `texts` that stand in a file of `revision`. The files in `but`, by absolute path, do not count."""
    if not texts:
        return set()
    top = top_of(root)
    options = ("-IFz", "--no-color", "--no-line-number", "--no-column", "-f", "-")
    output = ask_git(top, "grep", *options, revision, "--", stdin="\n".join(texts)) or ""
    found = (line.removeprefix(f"{revision}:").partition("\0") for line in output.split("\n"))
    lines = "\n".join(line for path, _, line in found if f"{top}/{path}" not in but)
    return {text for text in texts if text in lines}


def _apart(spans: Iterable[Span]) -> list[Span]:
    """In order. Those that overlap become one, named after the first."""
    apart: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if apart and span.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(span.end, apart[-1].end))
        else:
            apart.append(span)
    return apart


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):  # a command may have removed it
        return os.listdir(folder)
    return []
