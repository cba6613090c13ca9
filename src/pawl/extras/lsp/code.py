"""Questions about the code, asked by name and answered by language servers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple, Protocol

from pawl.core.errors import ToolError
from pawl.core.settings import Settings
from pawl.extras.lsp.server import Server, source
from pawl.extras.lsp.servers import Servers
from pawl.extras.lsp.symbols import Spot, Symbol, hover_text, lines_of, mentions, outline, spots
from pawl.workspace.files import Files

MAX_FILES, MAX_MEANINGS, MAX_USERS = 100, 20, 20
IMPORTS = r"(?:\b(?:import|from|require|use|include)\b[^\n]{0,200})"
DECLARES = r"\b(?:def|class|function|fn|func|const|let|var|type|interface|struct|enum|trait)\s+"


class Holder(Protocol):
    files: Files
    settings: Settings

    def hold(self, name: str, start: Callable[[], AbstractContextManager["Code"]]) -> "Code": ...


class Error(NamedTuple):
    path: str
    message: str
    text: str  # of its line
    line: int


class Code:
    """A `symbol` is a name, or `Class.name`. A `path` narrows where it is looked for to a file or a folder."""

    def __init__(self, files: Files, settings: Settings) -> None:
        self._files, self._servers = files, Servers(files, settings)
        self._before: dict[str, tuple[list[str], list[Error]]] = {}  # by edited file: what was checked, and found

    @classmethod
    def of(cls, ctx: Holder) -> "Code":
        """The session's own, whose servers end with it."""
        return ctx.hold("code", lambda: closing(cls(ctx.files, ctx.settings)))

    def close(self) -> None:
        self._servers.close()

    def definitions(self, symbol: str, path: str | None = None) -> list[str]:
        return self._each(symbol, path, lambda server, spot, defined: [self._quote(defined)])

    def references(self, symbol: str, path: str | None = None) -> list[str]:
        def uses(server: Server, spot: Spot, defined: Spot) -> list[str]:
            found = server.ask("references", spot.path, position=spot.position, context={"includeDeclaration": True})
            quoted = {use[:2]: use for use in sorted(spots(found, self._files.root)) if use[:2] != defined[:2]}
            return [self._quote(defined), *([f"  {self._quote(use)}" for use in quoted.values()] or ["  no uses"])]

        return self._each(symbol, path, uses)

    def hovers(self, symbol: str, path: str | None = None) -> list[str]:
        def hover(server: Server, spot: Spot, defined: Spot) -> list[str]:
            found = server.ask("hover", spot.path, position=spot.position) or {}
            return [self._quote(defined), hover_text(found.get("contents")) or "The server has nothing to add."]

        return self._each(symbol, path, hover)

    def symbols(self, query: str, path: str | None = None) -> list[str]:
        """Those whose name contains `query`, in any case."""
        lines, more = [], False
        for name, paths in self._servers.files(path).items():
            if paths := self._containing(paths, f"(?i:{re.escape(query)})"):
                more |= len(paths) > MAX_FILES
                with self._servers.using(name) as server:
                    found = [each for each in self._outlines(server, paths) if query.lower() in each.names[-1].lower()]
                lines += [f"{s.spot.path}:{s.spot.line + 1}: {s.kind} {'.'.join(s.names)}" for s in sorted(found)]
        if more:
            lines.append(f"Only {MAX_FILES} files were searched. Narrow it with a path.")
        return lines

    def before_edit(self, path: str) -> None:
        """Note the errors that are there already, in the file and in some that seem to import it."""
        path = self._files.relative(path)
        self._before.pop(path, None)
        if (name := self._servers.name_for(path)) and name not in self._servers.lost:
            file = PurePosixPath(path)
            module = file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem
            others = [other for other in self._servers.files().get(name, []) if other != path]
            checked = [path, *self._containing(others, rf"{IMPORTS}\b{re.escape(module)}\b")[:MAX_USERS]]
            self._before[path] = checked, self._errors(checked)

    def new_errors(self, path: str) -> list[str]:
        """Those that have appeared since `before_edit`. One that has only moved is not new."""
        checked, before = self._before.pop(self._files.relative(path), ([], []))
        unmoved, old = {error[:3] for error in before}, Counter(error[:2] for error in before)
        new = []
        for error in sorted(self._errors(checked) if checked else [], key=lambda error: error[:3] not in unmoved):
            old[error[:2]] -= 1
            if old[error[:2]] < 0:
                new.append(error)
        new.sort(key=lambda error: (checked.index(error.path), error.line))
        return [f"{error.path}:{error.line + 1}: {' '.join(error.message.split())[:300]}" for error in new]

    def _errors(self, paths: list[str]) -> list[Error]:
        with self._servers.using(self._servers.name_for(paths[0]) or "") as server:
            return [Error(path, message, self._line(path, line), line) for path, line, message in server.errors(paths)]

    def _each(self, symbol: str, path: str | None, tell: Callable[[Server, Spot, Spot], list[str]]) -> list[str]:
        """What `tell` says about each thing of that name, given a place that names it and the one that defines it."""
        names = tuple(re.findall(r"[\w$]+", symbol))
        if not names:
            raise ToolError("Give a symbol's name, such as `parse` or `Parser.parse`.")
        lines, more = [], False
        for name, paths in self._servers.files(path).items():
            if paths := self._containing(paths, rf"(?<![\w$]){re.escape(names[-1])}(?![\w$])"):
                with self._servers.using(name) as server:
                    meanings: dict[Spot, Spot] = {}
                    named = self._naming(server, paths, names)
                    for spot in named[:MAX_MEANINGS]:
                        for at in spots(server.ask("definition", spot.path, position=spot.position), self._files.root):
                            meanings[at] = spot if at == spot else meanings.get(at, spot)
                    lines += [line for at, spot in sorted(meanings.items()) for line in tell(server, spot, at)]
                more |= len(paths) > MAX_FILES or len(named) > MAX_MEANINGS
        if not lines:
            raise ToolError(f"No symbol {symbol} was found in {path or 'the workspace'}. Try find_symbols, or grep.")
        if more:
            lines.append("The name is common, so there may be more. Narrow it with a path.")
        return lines

    def _naming(self, server: Server, paths: list[str], names: tuple[str, ...]) -> list[Spot]:
        """Where the name is declared. Failing that, as for a library's or a parameter, where it is first used."""
        declared = []
        for symbol in self._outlines(server, paths):
            if (*PurePosixPath(symbol.spot.path).with_suffix("").parts, *symbol.names)[-len(names) :] == names:
                declared.append(symbol.spot)
        if declared:
            return declared
        written = ".".join(names[-2:])
        skip = len(written.removesuffix(names[-1]).encode("utf-16-le")) // 2
        used = (islice(mentions(path, source(self._files, path), written), 5) for path in paths[:MAX_FILES])
        return [spot._replace(column=spot.column + skip) for first_few in used for spot in first_few]

    def _outlines(self, server: Server, paths: list[str]) -> Iterator[Symbol]:
        for path in [path for path in paths[:MAX_FILES] if server.show(path)]:
            yield from outline(path, source(self._files, path), server.ask("documentSymbol", path))

    def _containing(self, paths: list[str], pattern: str) -> list[str]:
        """The files in which `pattern` occurs, those that seem to declare it first."""
        undeclared = {}
        for path in paths:
            with suppress(ToolError):
                if re.search(pattern, text := source(self._files, path)):
                    undeclared[path] = not re.search(DECLARES + pattern, text)
        return sorted(undeclared, key=lambda path: undeclared[path])

    def _quote(self, spot: Spot) -> str:
        return f"{spot.path}:{spot.line + 1}: {self._line(spot.path, spot.line)[:200]}".removesuffix(": ")

    def _line(self, path: str, number: int) -> str:
        """Empty outside the workspace: a file there is not read, even if a server names it."""
        with suppress(ToolError, IndexError):
            return lines_of(source(self._files, path))[number].strip()
        return ""
