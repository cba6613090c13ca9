"""One running language server, and what it has been told about the files."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from pawl.core.errors import ToolError
from pawl.core.settings import Sandbox
from pawl.extras.lsp.rpc import Lost, Message, Refused, Rpc
from pawl.workspace.files import Files
from pawl.workspace.program import Program

TIMEOUT = 60  # seconds for an answer
PUBLISH_TIMEOUT = 10  # seconds for errors to be published
QUIET = 0.3  # seconds to wait for more of them
CREATED, CHANGED, DELETED = 1, 2, 3
TSSERVER = "typescript.tsserverRequest"
# No downloads of types, and no half answers from a second process while the project loads.
TYPESCRIPT = {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}}
LANGUAGES = {  # where the protocol's name is not the extension
    "python": "py pyi",
    "typescript": "ts mts cts",
    "typescriptreact": "tsx",
    "javascript": "js mjs cjs",
    "javascriptreact": "jsx",
    "rust": "rs",
    "ruby": "rb",
    "c": "h",
    "cpp": "cc cxx hpp",
    "csharp": "cs",
    "kotlin": "kt",
    "shellscript": "sh bash",
}
CAPABILITIES = {
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
    },
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
}


def language(path: str) -> str:
    extension = path.rpartition(".")[2]
    return next((name for name, extensions in LANGUAGES.items() if extension in extensions.split()), extension)


def source(files: Files, path: str) -> str:
    return files.read_text(path)[0].removeprefix("\ufeff")


class Server:
    def __init__(self, files: Files, entry: Mapping[str, Any], sandbox: Sandbox) -> None:
        self._files, self._entry = files, entry
        self._stamps: dict[str, tuple[int, ...]] | None = None
        self._open: dict[str, str] = {}  # the text that the server has, by path
        self._version = 0
        self._awaited: dict[str, int] = {}  # versions whose errors have not been published yet
        self._published: dict[str, list[Message]] = {}
        self._abilities: Message = {}
        self._program = Program(files.root, entry["command"], sandbox)
        self._rpc = Rpc(self._program, entry.get("timeout", TIMEOUT), self._hear)

    def initialize(self) -> None:
        root = self._files.root
        scripts = any(language(name).startswith(("typescript", "javascript")) for name in self._entry["extensions"])
        params = {
            "processId": None,  # ours cannot be seen from the sandbox, and a server exits when its parent seems gone
            "rootUri": root.as_uri(),
            "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
            "capabilities": CAPABILITIES,
            "initializationOptions": (TYPESCRIPT if scripts else {}) | self._entry.get("options", {}),
        }
        try:
            self._abilities = self._rpc.request("initialize", params)["capabilities"]
        except Refused as refusal:
            raise Lost(f"it would not start: {refusal}") from None
        self._rpc.notify("initialized", {})

    def close(self) -> None:
        self._rpc.notify("exit")
        self._program.close()

    def catch_up(self, paths: Sequence[str]) -> None:
        """Tell of every change among `paths`, which are all of its files, whoever made it."""
        stamps: dict[str, tuple[int, ...]] = {}
        for path in paths:
            with suppress(OSError):
                stat = os.stat(self._files.root / path)
                stamps[path] = stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
        before = stamps if self._stamps is None else self._stamps
        self._stamps = stamps
        changes = [
            {**self._document(path), "type": DELETED if path not in stamps else CHANGED if path in before else CREATED}
            for path in sorted(stamps.keys() | before.keys())
            if stamps.get(path) != before.get(path)
        ]
        for path in list(self._open):
            self.show(path)
        if changes:
            self._rpc.notify("workspace/didChangeWatchedFiles", {"changes": changes})

    def show(self, path: str) -> bool:
        """Give the server the file as it is now. False if it is gone."""
        try:
            text = source(self._files, path)
        except ToolError:
            if self._open.pop(path, None) is not None:
                self._rpc.notify("textDocument/didClose", {"textDocument": self._document(path)})
            return False
        if text != self._open.get(path):
            self._awaited[path] = self._version = self._version + 1
            document = {**self._document(path), "version": self._version}
            if path in self._open:
                change = {"textDocument": document, "contentChanges": [{"text": text}]}
                self._rpc.notify("textDocument/didChange", change)
            else:
                document |= {"languageId": language(path), "text": text}
                self._rpc.notify("textDocument/didOpen", {"textDocument": document})
            self._open[path] = text
        return True

    def ask(self, method: str, path: str, **params: Any) -> Any:
        return self._rpc.request(f"textDocument/{method}", {"textDocument": self._document(path), **params})

    def errors(self, paths: Sequence[str]) -> list[tuple[str, int, str]]:
        """Path, line (from 0) and message. Servers have three ways to give them."""
        paths = [path for path in paths if self.show(path)]
        if TSSERVER in self._abilities.get("executeCommandProvider", {}).get("commands", ()):
            return [error for path in paths for error in self._typescript_errors(path)]
        if "diagnosticProvider" in self._abilities:
            found = {path: (self.ask("diagnostic", path) or {}).get("items", []) for path in paths}
        else:
            self._await(paths)
            found = {path: self._published.get(path, []) for path in paths}
        return [
            (path, item["range"]["start"]["line"], item["message"])
            for path, items in found.items()
            for item in items
            if item.get("severity", 1) == 1
        ]

    def _await(self, paths: Sequence[str]) -> None:
        self._rpc.wait(lambda: not self._awaited.keys() & paths, PUBLISH_TIMEOUT)
        self._awaited.clear()  # some servers publish nothing where nothing has changed
        self._rpc.wait(lambda: False, QUIET)

    def _typescript_errors(self, path: str) -> list[tuple[str, int, str]]:
        """This server publishes errors in instalments, with no sign of the last."""
        found: list[Message] = []
        for check in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
            command = {"command": TSSERVER, "arguments": [check, {"file": self._document(path)["uri"]}]}
            found += self._rpc.request("workspace/executeCommand", command).get("body") or []
        return [(path, item["start"]["line"] - 1, item["text"]) for item in found if item["category"] == "error"]

    def _document(self, path: str) -> Message:
        return {"uri": (self._files.root / path).as_uri()}

    def _hear(self, method: str, params: Any) -> Any:
        if method == "textDocument/publishDiagnostics":
            path = path_of(params["uri"], self._files.root)
            if (params.get("version") or self._version) >= self._awaited.get(path, 0):
                self._published[path] = params["diagnostics"]
                self._awaited.pop(path, None)
        return [None] * len(params["items"]) if method == "workspace/configuration" else None


def path_of(uri: str, root: Path) -> str:
    """Relative, if it is in the workspace."""
    return os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))).removeprefix(f"{root}/")
