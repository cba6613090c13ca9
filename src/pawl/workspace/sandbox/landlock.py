"""A policy as Landlock's rules, for Linux where bubblewrap cannot run. A rule opens a folder with all below it."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pawl.workspace.sandbox import landlock_exec
from pawl.workspace.sandbox.listeners import host_ports
from pawl.workspace.sandbox.policy import Layout, Policy

DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
EPHEMERAL_PORTS = Path("/proc/sys/net/ipv4/ip_local_port_range")


def confine(policy: Policy, filter_sockets: bool = True) -> list[str]:
    """`PAWL_SANDBOX=landlock-4` uses only what a kernel at that level has."""
    paths = [("/proc", "read"), *((f"/dev/{name}", "write") for name in DEVICES), *_grants(policy)]
    level = os.environ.get("PAWL_SANDBOX", "").partition("-")[2]
    rules = {"paths": paths, "filter": filter_sockets, "level": int(level) if level.isdecimal() else None}
    network = None if policy.network else _network(policy.ports)
    python = [os.path.realpath(sys.executable), "-ISB", os.path.realpath(landlock_exec.__file__)]
    return [*python, json.dumps(rules | {"network": network, "as_nobody": policy.as_nobody})]


def fix() -> str:
    return "It needs Linux 5.19 or later, with Landlock on."


def _network(ports: tuple[int, ...]) -> dict[str, list[int]]:
    """The loopback is the host's. A test's own server gets an ephemeral port, so those that are free now are open."""
    ephemeral = [int(word) for word in EPHEMERAL_PORTS.read_text().split()]
    return {"open": list(ports), "ephemeral": ephemeral, "taken": sorted(host_ports() | host_ports("udp"))}


def _grants(policy: Policy) -> Iterator[tuple[str, str]]:
    """Closing part of a checkout would stop commands from making files beside that part, so all of it is writable."""
    layout: Layout = {
        path: "write" if how == "scratch" and (path.match("lfs/tmp") or path.match("node_modules/*")) else how
        for path, how in policy.layout.items()
        if isinstance(how, str) and how != "link" and policy.checkout not in path.parents
    }
    for path, how in layout.items():
        if how in ("read", "write"):
            allowed = ("read", "write") if how == "read" else ("write",)
            closed = [inner for inner in layout if path in inner.parents and layout[inner] not in allowed]
            yield from _around(path, str(how), closed)


def _around(path: Path, how: str, closed: list[Path]) -> Iterator[tuple[str, str]]:
    """Rules for all of `path` but the `closed` parts. A folder above one of those can only be listed."""
    if path in closed or path.is_symlink():
        return
    if not (below := [inner for inner in closed if path in inner.parents]):
        yield str(path), how
        return
    yield str(path), "list"
    with suppress(OSError):
        for child in path.iterdir():
            yield from _around(child, how, below)
