"""The runner's end of a supervisor: starting it, handing it commands and ending it."""

import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.workspace import leftovers, supervisor
from pawl.workspace.capture import Capture
from pawl.workspace.sandbox.limits import Watchdog
from pawl.workspace.sandbox.ports import Decoy, Forwarder, Server
from pawl.workspace.sandbox.proxy import Proxy

SCRIPT = os.path.realpath(supervisor.__file__)
KILLED = 137
GRACE = 0.03  # seconds to wait for output from a `tee` or the like, after the command has ended
PATIENCE = 2 * supervisor.PATIENCE


class Doors(NamedTuple):
    """What listens on the sandbox's loopback, and is served from outside."""

    ports: tuple[int, ...] = ()  # forwarded to the host's
    watched: tuple[int, ...] = ()  # these lead nowhere, and a connection calls `knock`
    knock: Callable[[int], None] = lambda port: None
    hosts: tuple[str, ...] = ()  # reached through a proxy
    proxy: str = ""  # the next one, if any


NO_DOORS = Doors()


class Connection:
    def __init__(self, tmp: Path, env: dict[str, str]) -> None:
        self.tmp, self.env = tmp, env
        self.control, self.far = socket.socketpair()
        self.process: subprocess.Popen[bytes] | None = None
        self.servers: list[Server | Watchdog] = []
        self.killed: list[str] = []  # why the watchdog stepped in
        self.refused: list[str] = []  # by the proxy
        self.proxy_env: dict[str, str] = {}

    def start(self, confinement: Sequence[str] = (), doors: Doors = NO_DOORS, limits: Mapping[int, int] = {}) -> None:
        ports = [*doors.ports, *doors.watched, *([0] if doors.hosts else [])]
        python = [os.path.realpath(sys.executable), "-ISB", "-Xutf8"]
        arguments = [*confinement, *python, SCRIPT, json.dumps([ports, list(limits.items())]), str(self.tmp)]
        with tempfile.TemporaryFile(dir=self.tmp) as log:
            with self.far:  # its own session spares it from Ctrl-C, and from a kill of the runner's process group
                far = self.far.fileno()
                self.process = subprocess.Popen(
                    arguments, stdin=far, stdout=log, stderr=log, cwd="/", env=self.env, start_new_session=True
                )
            message, listeners, _, _ = socket.recv_fds(self.control, 1, 2 * len(ports))
            if doors.hosts and listeners:
                proxy = Proxy(listeners.pop(), doors.hosts, doors.proxy)
                self.servers, self.refused, self.proxy_env = [proxy], proxy.refused, proxy.variables()
            for listener in listeners:
                with socket.socket(fileno=os.dup(listener)) as copy:
                    is_watched = copy.getsockname()[1] in doors.watched
                self.servers.append(Decoy(listener, doors.knock) if is_watched else Forwarder(listener))
            if limits:
                self.servers.append(watchdog := Watchdog(self.processes))
                self.killed = watchdog.reasons
            if message != supervisor.READY:
                self.end()
                log.seek(0)
                said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise PawlError(f"Commands cannot be started: {said}", "Check the sandbox settings in agent.yaml.")

    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def send(self, arguments: list[str], cwd: Path, env: dict[str, str], stdin: str, output: int) -> socket.socket:
        """Start a command. Its exit code comes on the returned socket; closing that earlier kills it."""
        channel, far = socket.socketpair()
        # Without input it is the null device: tools like ripgrep would search an empty file instead of the folder.
        with far, tempfile.TemporaryFile(dir=self.tmp) if stdin else open(os.devnull, "w+b") as source:
            source.write(stdin.encode(errors="replace"))
            source.seek(0)
            with suppress(ConnectionError):
                socket.send_fds(self.control, [supervisor.RUN], [far.fileno(), source.fileno(), output])
                self._await_receipt(channel)
                far.close()
                channel.sendall(json.dumps([arguments, str(cwd), env]).encode() + b"\n")
        return channel

    def _await_receipt(self, channel: socket.socket) -> None:
        """macOS may discard a socket whose only reference is a message in flight, so ours stays open until then."""
        with selectors.PollSelector() as selector:
            selector.register(channel, selectors.EVENT_READ)
            selector.register(self.control, selectors.EVENT_READ)  # readable only once the supervisor has died
            if any(key.fileobj is channel for key, _ in selector.select(PATIENCE)):
                channel.recv(len(supervisor.RECEIVED))

    def processes(self) -> list[int]:
        import psutil

        found = []
        with suppress(psutil.Error):
            pids = set() if supervisor.LINUX else self._orphans()
            if self.process:
                pids |= {child.pid for child in psutil.Process(self.process.pid).children(recursive=True)}
            for pid in sorted(pids):
                with suppress(psutil.Error):
                    words = psutil.Process(pid).cmdline()
                    if words and not (SCRIPT in words and words[-1] == str(self.tmp)):  # neither ended nor our own
                        found.append(pid)
        return found

    def end(self) -> None:
        for server in self.servers:
            server.close()
        self.far.close()
        with suppress(OSError), self.control:
            self.control.send(supervisor.STOP)
            self.control.settimeout(PATIENCE)
            while self.control.recv(1):  # the socket ends when the supervisor does
                pass
        code = None
        with suppress(subprocess.TimeoutExpired):
            code = self.process.wait(1) if self.process else None
        if code != 0 or not supervisor.LINUX:  # the supervisor has been killed, or cannot adopt orphans
            leftovers.kill_all(self._orphans)
        self.process = None  # its number can now be reused

    def _orphans(self) -> set[int]:
        """macOS hides the environment of Apple's own programs, so the mark alone would miss them."""
        in_session = leftovers.in_session(self.process.pid) if self.process else []
        return {*in_session, *leftovers.marked(self.tmp)}


def wait(channel: socket.socket, capture: Capture, timeout: float) -> int | None:
    """Collect a command's output until it ends. Gives its exit code, or None if it had to be killed."""
    code = None
    if collect(capture, channel, timeout):
        code = KILLED
        with suppress(ConnectionError, ValueError):
            code = int(channel.recv(16))
    else:
        with suppress(OSError):
            channel.shutdown(socket.SHUT_WR)
        collect(capture, channel, PATIENCE)
    collect(capture, None, GRACE)
    return 128 - code if code and code < 0 else code  # a signal's number, as a shell reports it


def collect(capture: Capture, channel: socket.socket | None, seconds: float) -> bool:
    """Read output until `channel` is readable, or without one until the output ends. False on a timeout."""
    deadline = time.monotonic() + seconds
    with selectors.PollSelector() as selector:
        selector.register(capture.pipe, selectors.EVENT_READ)
        if channel:
            selector.register(channel, selectors.EVENT_READ)
        while selector.get_map():
            ready = [key.fileobj for key, _ in selector.select(min(deadline - time.monotonic(), 60))]
            if channel in ready:
                return True
            if ready and not capture.read():
                selector.unregister(capture.pipe)
            if time.monotonic() >= deadline:
                return False
    return True
