"""Noticing that a script will never end, because all that it waits for is a server."""

import ipaddress
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pawl.workspace.shell import Shell

if TYPE_CHECKING:
    from psutil import Process

PATIENCE = 4.0  # seconds between two looks
IDLE = 0.2  # of one core; a development server polls its files
SHELLS = ("sh", "bash", "dash", "zsh")
# These never end, though they listen on no port themselves.
ENDLESS = re.compile(r"compose\b.* up\b(?!.* (-d|--detach|--wait)\b)|\btail .*-[fF]\b|\bsleep inf| --watch\b")


@contextmanager
def stopped_if_serving(shell: Shell, pid_file: Path) -> Iterator[list[str]]:
    """Watch the script whose id is in `pid_file`. If it is stopped, the list gets the command that it waited for."""
    found: list[str] = []
    over = threading.Event()

    def watch() -> None:
        before: dict[int, float] = {}
        while not over.wait(PATIENCE):
            command, used = _look(pid_file)
            idle = used.keys() == before.keys() and sum(used.values()) - sum(before.values()) < IDLE * PATIENCE
            if command and idle:
                found.append(command)
                return shell.stop()
            before = used
        return None

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield found
    finally:
        over.set()
        watcher.join()


def _look(pid_file: Path) -> tuple[str, dict[int, float]]:
    """The server that the script waits for, if any, and the processor time that each of its processes has used."""
    import psutil

    with suppress(psutil.Error, OSError, ValueError):
        script = psutil.Process(int(pid_file.read_text()))
        family = [each for each in (script, *script.children(recursive=True)) if each.status() != "zombie"]
        if not any(map(_is_downloading, family)):
            return _server(script), {each.pid: sum(each.cpu_times()[:4]) for each in family}
    return "", {}


def _server(process: "Process") -> str:
    """A shell may have put a server in the background and gone on, so it counts only if it runs nothing else."""
    servers = [_server(child) for child in process.children() if child.status() != "zombie"]
    if Path(process.exe()).name in SHELLS:
        return servers[-1] if servers and all(servers) else ""
    command = " ".join(process.cmdline()).strip()
    listens = any(each.status == "LISTEN" for each in process.net_connections("tcp"))
    return command if listens or any(servers) or ENDLESS.search(command) else ""


def _is_downloading(process: "Process") -> bool:
    peers = [each.raddr[0].removeprefix("::ffff:") for each in process.net_connections("tcp") if each.raddr]
    return not all(ipaddress.ip_address(peer).is_loopback for peer in peers)
