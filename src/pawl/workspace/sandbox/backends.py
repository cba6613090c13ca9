"""Choosing the program that carries out a policy: the first of this system's backends that works."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.workspace.sandbox import bubblewrap, landlock, seatbelt
from pawl.workspace.sandbox.policy import Layout, Policy, allow
from pawl.workspace.sandbox.toolchains import SYSTEM


class Backend(NamedTuple):
    name: str
    confine: Callable[[Policy], list[str]]  # the words to put before a command
    fix: Callable[[], str]  # for when it does not work
    has_namespaces: bool = False  # it can mount one folder over another, and has a loopback of its own


BACKENDS = {
    "linux": [
        Backend("bubblewrap", bubblewrap.confine, bubblewrap.fix, has_namespaces=True),
        Backend("landlock", landlock.confine, landlock.fix),
    ],
    "darwin": [Backend("seatbelt", seatbelt.confine, seatbelt.fix)],
}
OPT_OUT = "Where the machine or container holds nothing else, `sandbox: {mode: off}` in agent.yaml does without one."


def find_backend() -> Backend:
    """PAWL_SANDBOX can name the only one to try."""
    found = _first_working(os.environ.get("PAWL_SANDBOX", ""), shutil.which("bwrap"))
    if isinstance(found, str):
        raise PawlError("No sandbox works here, so nothing that a model writes can be run.", f"{found}\n{OPT_OUT}")
    return found


def works(name: str) -> bool:
    return isinstance(_first_working(name, shutil.which("bwrap")), Backend)


@functools.cache
def _first_working(wanted: str, bwrap: str | None) -> Backend | str:
    """Or else why the best one fails, and its fix. `bwrap` is only a part of the cache's key."""
    own = BACKENDS.get(sys.platform, [])
    failures = []
    for backend in [each for each in own if wanted.partition("-")[0] in ("", each.name)]:
        if not (failure := _try(backend)):
            return backend
        failures.append(f"{backend.name}: {failure}\n{backend.fix()}")
    names = " or ".join(each.name for each in own)
    return failures[0] if failures else f"Unset PAWL_SANDBOX, or make it {names}." if own else "Use Linux or macOS."


def _try(backend: Backend) -> str:
    layout: Layout = {}
    allow(layout, map(Path, SYSTEM), "read")
    with tempfile.NamedTemporaryFile(prefix="pawl-probe-") as outside:
        try:
            command = [*backend.confine(Policy(layout)), "/bin/sh", "-c", '! (: <"$0") 2>/dev/null', outside.name]
            tried = subprocess.run(command, input="", capture_output=True, errors="replace", env={}, timeout=20)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
    return (tried.stderr.strip() or "it let a read through") if tried.returncode else ""
