"""Running commands so that none can hang the runner, flood it or outlive it."""

import json
import os
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace import leftovers, supervisor
from pawl.workspace.capture import CHUNK, Capture, discard
from pawl.workspace.environment import clean_environment
from pawl.workspace.leftovers import reap

__all__ = ["Completed", "Shell", "reap", "sandbox_problem"]

KILLED = 137
GRACE = 0.05  # seconds for the last words of a `tee` or the like, after the command itself has ended


class Completed(NamedTuple):
    code: int
    output: str
    timed_out: bool
    seconds: float


def sandbox_problem() -> str | None:
    return "This version of Pawl has no sandbox."


class Shell:
    def __init__(self, root: Path, sandbox: Sandbox = Sandbox(), env: Mapping[str, str] = {}) -> None:  # noqa: B008
        self.root, self.sandbox, self.env = root.resolve(), sandbox, dict(env)
        if sandbox.mode == "required" and (problem := sandbox_problem()):
            raise PawlError(problem)
        self.sandboxed = False
        self._guard = threading.RLock()
        self._tmp: tuple[Path, int] | None = None
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tmp(self) -> Path:
        with self._guard:
            self._tmp = self._tmp or leftovers.make_tmp(self.root)
            return self._tmp[0]

    def run(
        self, command: str, timeout: float, *, cwd: str = ".", env: Mapping[str, str] = {}, stdin: str = ""
    ) -> Completed:
        started, capture = time.monotonic(), Capture()
        own = {"TMPDIR": str(self.tmp), leftovers.MARK: str(self.tmp)}
        env = {**clean_environment(self.root, self.sandbox.env), **own, **self.env, **env}
        line, far = socket.socketpair()
        output, sink = os.pipe()
        with line, selectors.DefaultSelector() as selector:
            with self._guard, far, open(sink, "wb"), tempfile.TemporaryFile() as source:
                source.write(stdin.encode(errors="replace"))
                source.seek(0)
                socket.send_fds(self._start(), [supervisor.RUN], [far.fileno(), source.fileno(), sink])
            line.sendall(
                json.dumps([[shutil.which("bash"), "-c", command], str(self.root / cwd), env]).encode() + b"\n"
            )
            selector.register(line, selectors.EVENT_READ)
            selector.register(output, selectors.EVENT_READ)
            code, deadline = None, started + timeout
            while selector.get_map() and (left := deadline - time.monotonic()) > 0:
                for key, _ in selector.select(min(left, 60)):
                    if key.fileobj is line:
                        code, deadline = KILLED, time.monotonic() + GRACE
                        with suppress(OSError, ValueError):
                            code = int(line.recv(16))
                        selector.unregister(line)
                    elif data := os.read(output, CHUNK):
                        capture.add(data)
                    else:
                        selector.unregister(output)
            if code is None:
                line.shutdown(socket.SHUT_WR)
                line.recv(16)
            (discard if output in selector.get_map() else os.close)(output)
        text = capture.text(self.tmp / f"output-{os.urandom(4).hex()}.log")
        status = KILLED if code is None else code if code >= 0 else 128 - code
        return Completed(status, text, code is None, time.monotonic() - started)

    def _start(self) -> socket.socket:
        if self._running and self._running[0].poll() is not None:
            self.stop()
        if not self._running:
            control, far = socket.socketpair()
            with far:
                arguments = [sys.executable, "-ISB", "-Xutf8", supervisor.__file__, str(self.tmp)]
                process = subprocess.Popen(
                    arguments,
                    stdin=far,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={},
                    start_new_session=True,
                )
            self._running = process, control
            control.recv(1)
        return self._running[1]

    def processes(self) -> list[int]:
        import psutil

        found = []
        for child in psutil.Process(self._running[0].pid).children(recursive=True) if self._running else []:
            with suppress(psutil.Error):
                if child.cmdline()[-1:] not in ([], [str(self.tmp)]):
                    found.append(child.pid)
        return found

    def stop(self) -> None:
        with self._guard:
            if self._running:
                process, control = self._running
                with suppress(OSError), control:
                    control.send(supervisor.STOP)
                if process.wait() or sys.platform != "linux":
                    leftovers.kill_marked(self.tmp)
                self._running = None

    def close(self) -> None:
        with self._guard:
            self.stop()
            if self._tmp:
                leftovers.remove(self._tmp[0])
                os.close(self._tmp[1])
                self._tmp = None
