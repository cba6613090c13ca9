"""A command that stays running in a shell's sandbox: the app, or a service."""

import select
import shlex
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pawl.workspace import supervisor
from pawl.workspace.connection import PATIENCE
from pawl.workspace.shell import Completed

TIMEOUT = 60  # seconds to start, unless agent.yaml says otherwise
LOG_TAIL = 3000  # bytes
Start = Callable[[str, Mapping[str, str]], socket.socket]
Run = Callable[[str, float], Completed]

_ports: set[int] = set()  # of this process's servers, which may not be listening yet
_choosing = threading.Lock()


class Server:
    def __init__(self, start: Start, command: str, env: Mapping[str, str], log: Path) -> None:
        # Commands in the sandbox write and read the log, so a link left in its place leads nowhere outside.
        self._log = shlex.quote(str(log))
        self._channel = start(f"exec >{self._log} 2>&1\n{command}\ncode=$?; wait; exit $code", env)

    def is_running(self) -> bool:
        return self._channel.fileno() >= 0 and not self._ends_within(0)

    def wait(self, is_ready: Callable[[float], bool], timeout: float) -> bool:
        """Ask until it is ready, has ended or is out of time. `is_ready` gets the seconds that are left."""
        deadline = time.monotonic() + timeout
        while self.is_running() and (left := deadline - time.monotonic()) > 0:
            if is_ready(left):
                return True
            time.sleep(0.02)
        return False

    def stop(self, grace: float = 0) -> None:
        """Kill it and all that it started. With a `grace`, it first gets SIGTERM and that many seconds."""
        with suppress(OSError), self._channel:
            if grace:
                self._channel.send(supervisor.TERMINATE)
                self._ends_within(grace)
            self._channel.settimeout(PATIENCE)
            self._channel.shutdown(socket.SHUT_WR)
            self._channel.recv(16)  # this returns once the server has ended, and so freed its port

    def last_words(self, run: Run) -> str:
        tail = run(f"tail -c {LOG_TAIL} {self._log}", 10).output.strip()
        return f"Its log ends:\n{tail}" if tail else "It printed nothing."

    def _ends_within(self, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._channel, select.POLLIN)
        return bool(poll.poll(seconds * 1000))


def take_port() -> int:
    with _choosing:
        while True:
            with socket.create_server(("127.0.0.1", 0)) as trial:
                port: int = trial.getsockname()[1]
            if port not in _ports:
                _ports.add(port)
                return port


def release_port(port: int) -> None:
    _ports.discard(port)
