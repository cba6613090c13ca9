"""The code that an entry rests on. An anchor is a definition, as in `calc.py::Invoice.total`, or a whole file."""

import hashlib
import os
import re
from pathlib import Path

from pawl.core.outline import CLOSERS, Definition, definitions, is_source

CHANGELOG = re.compile(r"(^|/)(changelog|changes|news|history)(\.(md|rst|txt))?$", re.I)
# A word counts as a name only if it is written as code, since `add` and `total` are English too.
NAME = re.compile(r"`([^`\n]+)`|(\w+(?=\()|(?<=\w\.)\w+|(?<=::)\w+|\w*[_A-Z]\w*)")
COMMENT_LINE = re.compile(r"^[ \t]*(?:# |//).*", re.M)
TOKEN = re.compile(
    r"""(?P<quote>["'])(?P<text>(?:\\.|[^\\\n])*?)(?P=quote)|(?P<indent>^[ \t]*(?=\S))|\w+|[^\s;]""", re.M
)


def path_of(anchor: str) -> str:
    return anchor.partition("::")[0]


def named_in(root: Path, path: str, notes: str) -> list[str]:
    """The definitions of `path` that `notes` name. With none, the whole file. A method stands in for its class."""
    words = {word for found in NAME.findall(notes) for word in re.findall(r"\w+", " ".join(found))}
    found = _definitions(root / path)[1]
    named = [each.names for each in found if each.names[-1] in words and all(map(str.isidentifier, each.names))]
    inner = [names for names in named if not any(other[: len(names)] == names != other for other in named)]
    return [f"{path}::{'.'.join(names)}" for names in inner] or [path]


def fingerprint(root: Path, anchor: str) -> str | None:
    """A hash that is the same whatever line ends git checks out. None if it is not in the repository."""
    name, _, wanted = anchor.replace("\0", "").partition("::")
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root) or not os.path.exists(path):
        return None
    if not path.is_file() or not os.access(path, os.R_OK):
        return "present"
    if wanted:
        lines, found = _definitions(path)
        code = "\n".join(lines[number] for each in found if ".".join(each.names) == wanted for number in each.lines)
        tokens = _tokens(code, indent_counts=path.suffix == ".py")
        return hashlib.sha256("\0".join(tokens).encode()).hexdigest()[:12] if code else None
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def change(root: Path, anchor: str, then: str) -> str:
    """How it differs from when its hash was `then`; "" if it does not. Every feature adds to a changelog."""
    if not (now := fingerprint(root, anchor)):
        return f"{anchor} is gone"
    return "" if then in ("", now) or CHANGELOG.search(anchor) else f"{anchor} changed"


def _tokens(code: str, indent_counts: bool) -> list[str]:
    """Without comment lines, or what a formatter changes: spacing, the kind of quote, semicolons and last commas."""
    tokens, depth = list[str](), 0
    for found in TOKEN.finditer(COMMENT_LINE.sub("", code)):
        token = f'"{found["text"]}"' if found["quote"] else found[0]
        if token in CLOSERS and tokens[-1:] == [","]:
            tokens.pop()
        depth += (token in ("(", "[", "{")) - (token in CLOSERS)
        if found["indent"] is None or (indent_counts and not depth):
            tokens.append(token)
    return tokens


def _definitions(path: Path) -> tuple[list[str], list[Definition]]:
    is_code = is_source(path.name) and path.is_file() and os.access(path, os.R_OK)
    lines = path.read_text("utf-8-sig", "replace").splitlines() if is_code else []
    return lines, definitions(lines, methods=True)
