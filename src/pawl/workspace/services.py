"""The project's services, such as its database. Each sandbox starts its own, empty, before its first command."""

import atexit
import secrets
import shlex
import socket
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox, Settings
from pawl.core.text import clip
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.not_root import disguise, needs_other_user
from pawl.workspace.server import LOG_TAIL, TIMEOUT, Server, release_port, take_port
from pawl.workspace.shell import Completed, Shell, can_mount
from pawl.workspace.untracked import delete

LISTENS = ": 2>/dev/null <>/dev/tcp/127.0.0.1/$PORT"
OFF_PATH = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "usr/sbin")  # where distributions keep their servers
GRACE = 2  # seconds. A killed PostgreSQL leaks shared memory, unless the sandbox has its own

PASSWORD = secrets.token_hex(12)

_prepared: dict[tuple[str, str], str] = {}  # the folder that each `prepare` has filled, by command and password
_preparing = threading.Lock()


class Service(NamedTuple):
    name: str
    command: str
    ready: str = LISTENS
    env: Mapping[str, str | int] = {}
    prepare: str = ""
    port: int = 0
    timeout: float = TIMEOUT


class ServiceDown(PawlError):
    def __init__(self, service: Service, why: str) -> None:
        fix = f"Install what it needs, or correct `services.{service.name}` in agent.yaml."
        super().__init__(f"The service {service.name} did not start: {why}", fix)


def services_of(settings: Settings) -> list[Service]:
    given: Mapping[str, Any] = settings["services"] or {}
    return [Service(name, **fields) for name, fields in given.items()]


def server_folders() -> list[str]:
    """What a service has at the end of its PATH, the newest version first."""
    return [str(folder) for pattern in OFF_PATH for folder in sorted(Path("/").glob(pattern), reverse=True)]


class ServiceShell(Shell):
    """A shell whose commands find the services running, and get their `env`. `sandbox` replaces the settings' own."""

    def __init__(
        self, root: Path, settings: Settings, env: Mapping[str, str] = {}, sandbox: Sandbox | None = None
    ) -> None:
        super().__init__(root, sandbox or settings.sandbox, env)
        self.services = services_of(settings)
        self.ports: dict[str, int] = {}  # by service
        self._servers: dict[str, Server] = {}
        self._nobody: Shell | None = None  # runs them, where they need another user
        self._launching = threading.Lock()

    def run(
        self, command: str, timeout: float, *, cwd: str = ".", env: Mapping[str, str] = {}, stdin: str = ""
    ) -> Completed:
        self.start_services()
        return super().run(command, timeout, cwd=cwd, env=env, stdin=stdin)

    def start(self, command: str, env: Mapping[str, str] = {}) -> socket.socket:
        self.start_services()
        return super().start(command, env)

    def start_services(self) -> None:
        """In order, each that is not running. Raises ServiceDown."""
        if not self.services:
            return
        with self._launching:
            wanted = [each for each in self.services if each.prepare]
            prepared = {each.name: _prepare(each, self._project, self.sandbox) for each in wanted}
            with self._guard:
                self.sandbox = self.sandbox._replace(readable=tuple({*self.sandbox.readable, *prepared.values()}))
                self._connect()  # first, since Landlock closes the ports that are in use as a sandbox starts
            for service in self.services:
                if not ((server := self._servers.get(service.name)) and server.is_running()):
                    self._launch(service, prepared.get(service.name))

    def stop(self) -> None:
        with self._guard:
            while self._servers:
                self._servers.popitem()[1].stop(0 if can_mount(self.sandbox) else GRACE)
            while self.ports:
                release_port(self.ports.popitem()[1])
            if self._nobody:
                self._nobody.close()
            self._nobody = None
            super().stop()

    def _launch(self, service: Service, prepared: str | None) -> None:
        with self._guard:
            if ended := self._servers.get(service.name):
                ended.stop()
            port = self.ports[service.name] = self.ports.get(service.name) or self._port_for(service)
            data, log = self.tmp / f"service-{service.name}", self.tmp / f"service-{service.name}.log"
            delete(data)  # now, or `ready` could take what the last start left for a sign of this one
            delete(log)
            own = {"PORT": str(port), "DATA": str(data), "PASSWORD": _password(self.sandbox)}
            self.env |= {name: Template(str(value)).safe_substitute(own) for name, value in service.env.items()}
            fill = f"cp -R {shlex.quote(prepared)}" if prepared else "mkdir -m 700"
            # The trap keeps this shell there until the server has ended.
            script = f'trap : TERM; {fill} "$DATA" || exit\n{service.command}'
            server = self._servers[service.name] = Server(self._start_as_user, script, self.env | own, log)
        run, ready, said = partial(super().run, env=own), _with_servers(service.ready), [""]

        def is_ready(left: float) -> bool:
            said[0] = (done := run(ready, left)).output.strip() or said[0]
            return not done.code

        if not (server.wait(is_ready, service.timeout) and server.is_running()):
            late = f"it was not ready within {service.timeout:g} s. {clip(said[0], 500)}".strip()
            what = late if server.is_running() else f"`{service.command.strip()}` ended, and must stay running."
            server.stop()
            raise ServiceDown(service, f"{what}\n{server.last_words(run)}")

    def _port_for(self, service: Service) -> int:
        """Only a sandbox with a loopback of its own can give every job the same one."""
        is_free = service.port not in (0, *self.policy.ports, *self.sandbox.watched, *self.ports.values())
        return service.port if _has_own_loopback(self.sandbox) and is_free else take_port()

    def _start_as_user(self, script: str, env: Mapping[str, str]) -> socket.socket:
        if not _as_nobody(self.sandbox):
            return super().start(_not_as_root(script), env)
        if not self._nobody:
            writable = (*self.sandbox.writable, str(self.tmp))
            self._nobody = Shell(self.root, self.sandbox._replace(as_nobody=True, writable=writable))
        return self._nobody.start(_not_as_root(script), env)


def _prepare(service: Service, project: Path, sandbox: Sandbox) -> str:
    """The folder that each start copies. It is made once, out of the project's sight, so no model has a part in it."""
    key = service.prepare, (password := _password(sandbox))
    with _preparing:
        if key not in _prepared:
            holder = Shell(project)  # for its temporary folder, which a later run clears away if this one is killed
            atexit.register(holder.close)
            (empty := cache_dir() / "empty").mkdir(parents=True, exist_ok=True)
            own = Sandbox(sandbox.mode, writable=(str(holder.tmp),), readable=sandbox.readable)
            with Shell(empty, own._replace(as_nobody=_as_nobody(sandbox))) as shell:
                script = _not_as_root(f'mkdir -m 700 "$DATA" || exit\n{service.prepare}')
                done = shell.run(script, service.timeout, env={"DATA": str(holder.tmp / "data"), "PASSWORD": password})
            if done.code:
                how = "timed out" if done.timed_out else f"exited with {done.code}"
                raise ServiceDown(service, f"its `prepare` {how}:\n{clip(done.output.strip(), LOG_TAIL)}")
            _prepared[key] = str(holder.tmp / "data")
        return _prepared[key]


def _has_own_loopback(sandbox: Sandbox) -> bool:
    return can_mount(sandbox) and not sandbox.network


def _password(sandbox: Sandbox) -> str:
    """A database's owner can run programs, so one that the machine's other users can reach needs a password."""
    return "" if _has_own_loopback(sandbox) else PASSWORD


def _as_nobody(sandbox: Sandbox) -> bool:
    """That takes a second sandbox, which only helps where the two share a loopback."""
    return needs_other_user() and not can_mount(sandbox)


def _with_servers(script: str) -> str:
    return f"PATH=$PATH:{shlex.quote(':'.join(server_folders()))}\n{script}"


def _not_as_root(script: str) -> str:
    return shlex.join(["exec", *disguise(), "bash", "--norc", "-c", _with_servers(script)])
