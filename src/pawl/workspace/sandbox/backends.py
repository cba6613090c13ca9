"""The programs that enforce a layout: bubblewrap on Linux, sandbox-exec on macOS."""

import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pawl.workspace.places import darwin_temp_dir
from pawl.workspace.sandbox.layout import Layout, StandIn

MACOS = sys.platform == "darwin"
PROGRAM = "sandbox-exec" if MACOS else "bwrap"
INSTALL = "Install bubblewrap, for example with `sudo apt install bubblewrap`."
PERMIT = (
    "It needs unprivileged user namespaces. On Ubuntu, give bwrap an AppArmor profile that allows `userns`; "
    "in a container, allow them or let the container be the sandbox and set sandbox.mode to off."
)
SEATBELT = """(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))
(deny signal) (allow signal (target same-sandbox)) (deny appleevent-send) (deny lsopen)
(deny network-outbound) (allow network-outbound (remote ip "localhost:*"))"""
SEATBELT_NETWORK = '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))'
SEATBELT_RULES = {
    "read": "(allow file-read* {0}) (deny file-write* {0})",
    "write": "(allow file-read* file-write* network-outbound {0})",
    "hidden": "(deny file-read-data file-write* network-outbound {0})",
    # Other programs' sockets in it stay out of reach, and Pawl's own files in it stay read-only.
    "temporary": '(allow file-write* {0}) (deny file-write* (regex #"/T/pawl-"))',
}


def sandbox_problem() -> str | None:
    """Why no sandbox works here, and the fix. None if one does."""
    if program := shutil.which(PROGRAM):
        return probe(program)
    return "sandbox-exec is not on PATH. Add /usr/bin to it." if MACOS else f"bwrap is not on PATH. {INSTALL}"


@functools.cache
def probe(program: str) -> str | None:
    arguments = [*confine({}, network=False), "/bin/sh", "-c", '! test -w "$0"', tempfile.gettempdir()]
    try:
        tried = subprocess.run(arguments, input="", capture_output=True, errors="replace", env={}, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{program} cannot be run ({error}). Reinstall it."
    if tried.returncode == 0:
        return None
    fix = "Run Pawl outside any other sandbox." if MACOS else PERMIT
    return f"{program} does not work here ({tried.stderr.strip() or 'it let a write through'}). {fix}"


def confine(layout: Layout, network: bool) -> list[str]:
    """The words to put before a command."""
    options = seatbelt(layout, network) if MACOS else bubblewrap(layout, network)
    return [shutil.which(PROGRAM) or PROGRAM, *options]


def bubblewrap(layout: Layout, network: bool) -> list[str]:
    # As process 1 the supervisor cannot be signalled from inside, and when it ends the kernel kills all the rest.
    # --die-with-parent is left out because it follows the thread that started the sandbox, not the process.
    words = ["--unshare-all", "--as-pid-1", "--cap-drop", "ALL", *(["--share-net"] if network else [])]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    last = []
    for path, access in layout.items():
        name = str(path)
        if isinstance(access, Path):
            words += ["--ro-bind-try", str(access), name]
        elif isinstance(access, StandIn):
            words += ["--bind", str(access.folder), name]
        elif access in ("read", "write"):
            words += ["--ro-bind" if access == "read" else "--bind", name, name]
        elif not path.is_dir():
            words += ["--dev-bind", "/dev/null", name]
        else:
            words += ["--tmpfs", name]
            last += ["--remount-ro", name] if access == "hidden" else []
    return [*words, *last, "--"]


def seatbelt(layout: Layout, network: bool) -> list[str]:
    """Later rules win. Paths go in as parameters, so that none needs quoting."""
    words, rules = [], [SEATBELT, SEATBELT_NETWORK if network else ""]
    for number, (path, access) in enumerate(layout.items()):
        rule = scratch_rule(path) if access == "scratch" else str(access)
        words += ["-D", f"P{number}={path}"]
        rules.append(SEATBELT_RULES[rule].format(f'(subpath (param "P{number}"))'))
    return [*words, "-p", "\n".join(rules)]


def scratch_rule(path: Path) -> str:
    """Seatbelt cannot mount an empty folder, so a shared one like /tmp stays read-only."""
    if path == darwin_temp_dir():
        return "temporary"
    return "write" if path.parent.name == "node_modules" or path.match("lfs/tmp") else "read"
