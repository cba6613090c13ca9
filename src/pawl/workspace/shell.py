"""Running commands so that none can hang the runner, flood it or outlive it."""

import os
import shlex
import shutil
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakSet

from pawl.core.errors import Ended, PawlError
from pawl.core.settings import Sandbox
from pawl.workspace import leftovers
from pawl.workspace.capture import Capture
from pawl.workspace.connection import KILLED, Connection, Doors, wait
from pawl.workspace.environment import clean_environment
from pawl.workspace.places import prefix_of, top_of
from pawl.workspace.sandbox.backends import find_backend
from pawl.workspace.sandbox.caches import cache_folder, private_caches
from pawl.workspace.sandbox.git_settings import global_settings
from pawl.workspace.sandbox.hints import NO_RETRIES, refusal_hint, sandbox_hint, variable_hint
from pawl.workspace.sandbox.hosts import loopback_ports
from pawl.workspace.sandbox.limits import hard_limits
from pawl.workspace.sandbox.not_root import SETPRIV
from pawl.workspace.sandbox.policy import Policy, hidden_origin, make_policy
from pawl.workspace.untracked import relocate

NO_SANDBOX = Sandbox()
LONGEST_ARGUMENT = 30_000  # characters, of up to four bytes each; Linux takes 128 KiB
MOST_STARTS = 3  # a sandbox fails to start if something vanishes between being listed and being mounted over
_shells: "WeakSet[Shell]" = WeakSet()
_listing = threading.Lock()


def stop_shells() -> None:
    """Kill every command that this process has running. The thread that waits for one gets `Ended`."""
    with _listing:
        shells = list(_shells)
    for shell in shells:
        shell.cancelled = True
        shell.stop()


def is_sandboxed(sandbox: Sandbox) -> bool:
    return sandbox.mode != "off"


def can_mount(sandbox: Sandbox) -> bool:
    return is_sandboxed(sandbox) and find_backend().has_namespaces


class Completed(NamedTuple):
    code: int
    output: str  # standard output and error together; if long, their head and tail
    timed_out: bool
    seconds: float


class Shell:
    """Commands share one sandbox, which the first of them starts. Any thread may call any method."""

    def __init__(self, root: Path, sandbox: Sandbox = NO_SANDBOX, env: Mapping[str, str] = {}) -> None:
        self.root, self.sandbox, self.env = root.resolve(), sandbox, dict(env)
        self.sandboxed = is_sandboxed(sandbox)
        self.policy = Policy({})  # of the sandbox that was started last
        self.knocks: set[int] = set()  # the watched ports that a command has connected to
        self._project = sandbox.origin / prefix_of(self.root) if sandbox.origin else self.root
        self.cancelled = False
        self._guard = threading.RLock()
        self._tmp = leftovers.name_tmp(self._project)
        self._lock: int | None = None
        self._connection: Connection | None = None
        with _listing:
            _shells.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tmp(self) -> Path:
        """TMPDIR for commands. It has the same path inside the sandbox and out."""
        with self._guard:
            if self._lock is None or not self._tmp.exists():
                self._lock = leftovers.make_tmp(self._tmp)
            return self._tmp

    def run(
        self, command: str, timeout: float, *, cwd: str = ".", env: Mapping[str, str] = {}, stdin: str = ""
    ) -> Completed:
        """Run `command` in bash. A timeout kills what it started, and nothing that earlier commands did."""
        started = time.monotonic()
        with closing(Capture()) as capture:
            with self._guard, capture.sink:
                connection = self._connect()
                env = {**connection.env, **self.env, **env, **connection.proxy_env}
                refused, killed = len(connection.refused), len(connection.killed)
                channel = connection.send(self._bash(command), self.root / cwd, env, stdin, capture.sink.fileno())
            with channel:
                code = wait(channel, capture, timeout)
        if self.cancelled:
            raise Ended("interrupted", "The run has stopped.", exit_code=130)
        output = capture.text(self._tmp / f"output-{os.urandom(4).hex()}.log")
        hosts = connection.refused[refused:]
        hints = [*connection.killed[killed:], refusal_hint(hosts) if hosts else code != 0 and self.hint(output, env)]
        if code != 0 and (hint := next(filter(None, hints), None)):
            output = f"{output.rstrip()}\n[sandbox] {hint}\n"
        return Completed(KILLED if code is None else code, output, code is None, time.monotonic() - started)

    def start(self, command: str, env: Mapping[str, str] = {}) -> socket.socket:
        """Start `command` and drop its output. The socket brings its exit code; closing it earlier kills it."""
        with self._guard, open(os.devnull, "wb") as nowhere:
            connection = self._connect()
            env = {**connection.env, **self.env, **env, **connection.proxy_env}
            return connection.send(self._bash(command), self.root, env, "", nowhere.fileno())

    def processes(self) -> list[int]:
        """What commands have left running."""
        with self._guard:
            return self._connection.processes() if self._connection else []

    def stop(self) -> None:
        """Kill everything that commands started. The next command gets a new sandbox, laid out afresh."""
        with self._guard:
            if self._connection:
                self._connection.end()
                self._connection = None

    def close(self) -> None:
        with self._guard:
            self.stop()
            leftovers.remove(self._tmp)
            lock, self._lock = self._lock, None
            if lock is not None:
                os.close(lock)

    def hint(self, output: str, env: Mapping[str, str]) -> str | None:
        """The setting that would mend a failure, if the sandbox seems to be its cause. `env` is the command's."""
        return (self.sandboxed and sandbox_hint(output, self.sandbox, self.policy)) or variable_hint(output, env)

    def _connect(self) -> Connection:
        if self._connection and self._connection.alive():
            return self._connection
        for _ in range(MOST_STARTS - 1):
            with suppress(PawlError):
                return self._start()
        return self._start()

    def _start(self) -> Connection:
        self.stop()
        env = clean_environment(self.root, self.sandbox.env)
        if origin := hidden_origin(self.root, self.sandbox):
            env = {name: relocate(value, origin, top_of(self.root)) for name, value in env.items()}
        env |= {**self.sandbox.variables, "TMPDIR": str(self.tmp), leftovers.MARK: str(self.tmp)}
        self._connection = Connection(self.tmp, env)
        user = (shutil.which(SETPRIV[0]) or "", *SETPRIV[1:]) if self.sandbox.as_nobody else ()
        if self.sandboxed:
            self._start_confined(self._connection, user)
        else:
            self._connection.start(user)
        return self._connection

    def _start_confined(self, connection: Connection, user: tuple[str, ...]) -> None:
        backend, sandbox = find_backend(), self.sandbox
        caches, pointers = private_caches(self.root, self._project, self.tmp, sandbox)
        sandbox = sandbox._replace(readable=(*sandbox.readable, str(cache_folder(self._project))))  # what is installed
        ports = () if sandbox.network else self._ports()
        self.policy = make_policy(self.root, [self.tmp, caches], sandbox, connection.env | self.env, ports)
        connection.env |= (
            pointers | global_settings(self.tmp) | ({} if sandbox.network or sandbox.hosts else NO_RETRIES)
        )
        if not backend.has_namespaces:  # Java ignores TMPDIR, and there is no /tmp for it
            options = [connection.env.get("JAVA_TOOL_OPTIONS", ""), f"-XX:-UsePerfData -Djava.io.tmpdir={self.tmp}"]
            connection.env["JAVA_TOOL_OPTIONS"] = " ".join(options).strip()
        doors = Doors(hosts=() if sandbox.network else sandbox.hosts, proxy=sandbox.proxy)
        if backend.has_namespaces and not sandbox.network:
            doors = doors._replace(ports=ports, watched=sandbox.watched, knock=self.knocks.add)
        connection.start([*user, *backend.confine(self.policy)], doors, hard_limits(self.root))

    def _ports(self) -> tuple[int, ...]:
        ports = {*self.sandbox.ports, *(port for port in loopback_ports(self.sandbox.hosts) if port >= 1024)}
        if ports and min(ports) < 1024:
            problem = f"sandbox.ports names {min(ports)}, but a sandbox cannot listen below 1024."
            raise PawlError(problem, "Move the service to a higher port, or set sandbox.network to true.")
        return tuple(ports)

    def _bash(self, command: str) -> list[str]:
        if not (bash := shutil.which("bash")):
            raise PawlError("bash is not on PATH.", "Install it: Pawl runs every command with it.")
        if len(command) > LONGEST_ARGUMENT:
            path = self._tmp / f"command-{os.urandom(4).hex()}.sh"
            with path.open("x", encoding="utf-8", errors="replace") as script:
                script.write(command)
            command = f". {shlex.quote(str(path))}"
        return [bash, "--norc", "-c", command]  # under ssh, bash would read ~/.bashrc and the keys exported there
