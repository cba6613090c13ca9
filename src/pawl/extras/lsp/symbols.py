"""From names, which a model knows, to positions, which a language server wants, and back."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pawl.extras.lsp.rpc import Message
from pawl.extras.lsp.server import path_of

KINDS = (
    "symbol,file,module,namespace,package,class,method,property,field,constructor,enum,interface,function,variable,"
    "constant,string,number,boolean,array,object,key,null,member,struct,event,operator,type parameter"
)


class Spot(NamedTuple):
    path: str
    line: int  # from 0
    column: int  # in UTF-16 units, as the protocol counts

    @property
    def position(self) -> Message:
        return {"line": self.line, "character": self.column}


class Symbol(NamedTuple):
    spot: Spot
    names: tuple[str, ...]  # those around it, then its own
    kind: str


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)


def mentions(path: str, text: str, name: str) -> Iterator[Spot]:
    pattern = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    for number, line in enumerate(lines_of(text)):
        for match in pattern.finditer(line):
            yield Spot(path, number, len(line[: match.start()].encode("utf-16-le")) // 2)


def outline(path: str, text: str, items: list[Message] | None, around: tuple[str, ...] = ()) -> Iterator[Symbol]:
    """A file's symbols, from the protocol's nested form or from its flat one, which does not say where the name is."""
    for item in items or []:
        start = (item.get("selectionRange") or item["location"]["range"])["start"]
        spot = Spot(path, start["line"], start["character"])
        if "selectionRange" not in item:
            spot = next((named for named in mentions(path, text, item["name"]) if named >= spot), spot)
        names = (*around, *filter(None, [item.get("containerName")]), item["name"])
        yield Symbol(spot, names, dict(enumerate(KINDS.split(","))).get(item["kind"], "symbol"))
        yield from outline(path, text, item.get("children"), names)


def spots(answer: Any, root: Path) -> list[Spot]:
    """The protocol allows nothing, a location, or a list of locations or of links."""
    found = []
    for item in answer if isinstance(answer, list) else filter(None, [answer]):
        start = (item.get("targetSelectionRange") or item["range"])["start"]
        found.append(Spot(path_of(item.get("targetUri") or item["uri"], root), start["line"], start["character"]))
    return found


def hover_text(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n".join(map(hover_text, contents))
    return str(contents["value"] if isinstance(contents, dict) else contents or "").strip()
