"""YAML as plain JSON values with the line of each, and without YAML 1.1's surprises: `off` and `1:30` are text."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from pawl.core.errors import PawlError
from pawl.core.text import read_text

LIMIT = 100_000  # bytes
MOST_VALUES = 20_000  # with aliases written out
DEEPEST = 40
TAG = "tag:yaml.org,2002:"
SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|", lambda text: None),
    "bool": (r"true|false", lambda text: text.lower() == "true"),
    "int": (r"[-+]?[0-9](_?[0-9]){0,30}", int),
    "float": (r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", float),
    # JSON writes an emoji as two escapes, which PyYAML leaves unjoined.
    "str": (r"(?s:.*)", lambda text: text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")),
}
Route = tuple[str | int, ...]


class _Loader(yaml.BaseLoader):
    def scan_to_next_token(self) -> None:
        """Editors indent with tabs, and JSON allows it."""
        super().scan_to_next_token()
        while self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()

    def resolve(self, kind: type[yaml.Node], value: str, implicit: tuple[bool, bool]) -> Any:
        if kind is yaml.ScalarNode and implicit[0]:
            return TAG + next(name for name, (form, _) in SCALARS.items() if re.fullmatch(form, value, re.I))
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path, self._count = path, 0
        self.lines: dict[Route, int] = {}
        text = read_text(path, LIMIT).replace("\xa0", " ")  # no-break spaces come with text copied from a page
        try:
            node = yaml.compose(text, _Loader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            since = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
            fix = "Do not mix tabs and spaces, and quote text that holds `: ` or starts with a symbol."
            raise self._error(mark.line + 1 if mark else 1, f"this is not YAML: {error.problem}{since}", fix) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise self._error(line, "there is a control character", "Remove it.") from None
        except (RecursionError, ValueError, OverflowError):
            raise PawlError(f"{path} nests too deeply or holds an impossible escape.", "Simplify it.") from None
        self.value = self._build(node, ()) if node else None

    def where(self, route: Route) -> str:
        """The file and the line of the value at `route`, or of the nearest one around it."""
        around = (route[:length] for length in range(len(route), 0, -1))
        return f"{self.path}, line {next((self.lines[each] for each in around if each in self.lines), 1)}"

    def _build(self, node: yaml.Node, route: Route, depth: int = 0) -> Any:
        line, self._count = node.start_mark.line + 1, self._count + 1
        if self._count > MOST_VALUES or depth > DEEPEST:
            problem = f"the file passes the limit of {MOST_VALUES:,} values or {DEEPEST} levels"
            raise self._error(line, problem, "Use fewer aliases (`*name`), and none inside its own anchor.")
        self.lines.setdefault(route, line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, route, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*route, index), depth + 1) for index, item in enumerate(node.value)]
        form, convert = SCALARS.get(node.tag.removeprefix(TAG), ("(?!)", str))
        if not re.fullmatch(form, node.value, re.I):
            raise self._error(line, f"the tag `{node.tag}` cannot be used here", "Quote text that starts with `!`.")
        value = convert(node.value)
        return node.value if isinstance(value, float) and not math.isfinite(value) else value

    def _mapping(self, node: yaml.MappingNode, route: Route, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name, item in node.value:
            key, line = name.value, name.start_mark.line + 1
            if not isinstance(key, str):
                raise self._error(line, "a key must be a plain name", "Quote text that starts with `{` or `[`.")
            if key in own:
                problem = f"`{key}` is already given on line {self.lines[*route, key]}"
                raise self._error(line, problem, "Keep one of them.")
            if key == "<<" and isinstance(item, yaml.MappingNode):
                merged |= self._build(item, route, depth)
            else:
                self.lines[*route, key] = line
                own[key] = self._build(item, (*route, key), depth)
        return merged | own

    def _error(self, line: int, problem: str, fix: str) -> PawlError:
        return PawlError(f"{self.path}, line {line}: {problem}.", fix)
