"""The language servers of agent.yaml: each started when one of its files is first needed, and again if it is lost."""

from collections.abc import Iterator
from contextlib import contextmanager

from pawl.core.errors import ToolError
from pawl.core.settings import Settings
from pawl.extras.lsp.rpc import Lost, Refused
from pawl.extras.lsp.server import Server
from pawl.workspace.files import Files


class Servers:
    def __init__(self, files: Files, settings: Settings) -> None:
        self._files, self._entries, self._sandbox = files, settings["language_servers"], settings.sandbox
        self._running: dict[str, Server] = {}
        self.lost: set[str] = set()

    def name_for(self, path: str) -> str | None:
        return next((name for name in self._entries if path.endswith(self._extensions(name))), None)

    def files(self, within: str | None = None) -> dict[str, list[str]]:
        """Each server's files: all of them, or those in one folder, or one."""
        if not self._entries:
            raise ToolError("agent.yaml names no server under `language_servers`. Use grep.")
        top = self._files.relative(within or ".")
        paths = [top] if (self._files.root / top).is_file() else self._files.list()
        found: dict[str, list[str]] = {}
        for path in paths:
            if (top == "." or f"{path}/".startswith(f"{top}/")) and (name := self.name_for(path)):
                found.setdefault(name, []).append(path)
        if within and not found:
            served = ", ".join(extension for name in self._entries for extension in self._extensions(name))
            raise ToolError(f"There is no {served} file at {within}. Check the path, or use grep.")
        return found

    @contextmanager
    def using(self, name: str) -> Iterator[Server]:
        """The server, in step with the files. Its failures come out as ToolErrors."""
        try:
            if name not in self._running:
                self._running[name] = Server(self._files, self._entries[name], self._sandbox)
                self._running[name].initialize()
                self.lost.discard(name)
            self._running[name].catch_up(self.files().get(name, []))
            yield self._running[name]
        except Refused as refusal:
            raise ToolError(f"The language server {name} could not answer: {refusal}\nUse grep.") from None
        except (Lost, LookupError, TypeError, AttributeError) as error:
            self._running.pop(name).close()
            self.lost.add(name)
            why = error if isinstance(error, Lost) else f"its answer could not be read ({error!r})."
            raise ToolError(
                f"The language server {name} (`{self._entries[name]['command']}` in agent.yaml) failed: {why}\n"
                "The next lookup starts it again; if that fails too, use grep."
            ) from None

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()

    def _extensions(self, name: str) -> tuple[str, ...]:
        return tuple(f".{extension.lstrip('*.')}" for extension in self._entries[name]["extensions"])
