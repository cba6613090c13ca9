"""The project's own server: started in a shell's sandbox, waited for, and kept up with the code."""

import os
import re
import shlex
import sys
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pawl.core.errors import ToolError
from pawl.core.settings import Settings
from pawl.workspace import http_probe
from pawl.workspace.files import Files
from pawl.workspace.packages.servers import detect_serve
from pawl.workspace.server import TIMEOUT, Server, release_port, take_port
from pawl.workspace.services import ServiceShell
from pawl.workspace.worktree import stamp

URL = "http://localhost:$PORT"  # unless `serve` says otherwise
# Without CI=true, some development servers end when their input does.
ENVIRONMENT = {"CI": "true", "BROWSER": "none", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
DATA = re.compile(r"\.(db|sqlite3?|log|pid)(-wal|-shm|-journal)?$")  # what a running app writes is no change of code
NOT_STARTED = "The app did not start"
NO_SERVER = "Pawl does not know how to start the app. Only the user can say, with `serve` in agent.yaml."
NOT_DETECTED = "There is no app to start yet. Pawl finds the usual frameworks, and an `npm start` that listens on PORT."
Stamps = dict[str, tuple[int, int]]  # by path


class AppDown(ToolError):
    """The app is not running. The text says why, and ends with its log."""


class NoApp(AppDown):
    """There is nothing to start."""


class AppShell(ServiceShell):
    """A shell in which the app can run. With `serve` set, its commands get PORT and APP_URL."""

    def __init__(self, root: Path, settings: Settings, env: Mapping[str, str] = {}) -> None:
        super().__init__(root, settings, env)
        self._setting = settings["serve"]
        self._port = take_port() if self._setting else 0
        self._server: Server | None = None
        self._started_with: Stamps | None = None  # the files as they were at the last start
        self._failure = ""  # of that start
        self._starting = threading.RLock()

    @property
    def has_app(self) -> bool:
        return self._command_and_url() is not None

    def serve(self) -> str:
        """The URL of the app, which now runs the code as it is and answers. Otherwise AppDown."""
        with self._starting:
            if not (config := self._command_and_url()):
                raise NoApp(NOT_DETECTED if self._setting else NO_SERVER)
            url = self._export(config)
            is_running = self._server and self._server.is_running()
            if self._started_with != self._stamps() or not (self._failure or is_running):
                self.stop_app()
                self._failure = self._start_app(config["command"], url, config.get("timeout", TIMEOUT))
                self._started_with = self._stamps()
            if self._failure:
                raise AppDown(self._failure)
            return url

    def offer_app(self, starts_its_own: bool = False) -> str:
        """Get ready for a command that may expect the app, or want its port. Gives why the app is down, if it is."""
        if not (config := self._command_and_url()):
            return ""
        try:
            if starts_its_own:
                self._export(config)
                self.stop_app()
            else:
                self.serve()
        except AppDown as down:
            return str(down)
        return ""

    def stop_app(self) -> None:
        """End the server and all that it started, and nothing else."""
        server, self._server = self._server, None
        if server:
            server.stop()

    def stop(self) -> None:
        self.stop_app()  # first, since a database waits for its clients to leave
        super().stop()
        self._started_with = None  # the next sandbox may have the package that was missing

    def close(self) -> None:
        super().close()
        release_port(self._port)

    def _command_and_url(self) -> Mapping[str, Any] | None:
        return detect_serve(self.root) if self._setting == "auto" else self._setting

    def _export(self, config: Mapping[str, Any]) -> str:
        url = re.sub(r"\$PORT\b|\$\{PORT\}", str(self._port), config.get("url", URL))
        self.env |= {"PORT": str(self._port), "APP_URL": url, "PLAYWRIGHT_TEST_BASE_URL": url}
        return url

    def _stamps(self) -> Stamps:
        return {path: stamp(self.root / path) for path in Files(self.root).list() if not DATA.search(path)}

    def _start_app(self, command: str, url: str, timeout: float) -> str:
        """Gives what went wrong, if anything."""
        if self._answers(url, 0, 1):
            return f"Something else answers at {url} already. End it, and use $PORT in `serve` for a port of its own."
        server = self._server = Server(self.start, command, ENVIRONMENT, self.tmp / "app.log")
        if server.wait(partial(self._answers, url, 0.25), timeout):
            return ""
        what = f"did not answer at {url} within {timeout:g} s" if server.is_running() else "ended before it answered"
        self.stop_app()
        said = server.last_words(self.run).replace(f"{self.root}/", "")
        return f"{NOT_STARTED}: `{command}` {what}. It must stay running and listen on $PORT. {said}"

    def _answers(self, url: str, patience: float, timeout: float) -> bool:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        words = [parts.hostname or "", str(port), parts.path or "/", parts.scheme, str(patience)]
        python = [os.path.realpath(sys.executable), "-ISB", os.path.realpath(http_probe.__file__)]
        return self.run(shlex.join([*python, *words]), patience + timeout).code == 0
