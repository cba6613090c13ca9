"""A policy as a profile for macOS's sandbox-exec."""

import shutil
from pathlib import Path

from pawl.workspace.places import darwin_temp_dir
from pawl.workspace.sandbox.listeners import host_ports
from pawl.workspace.sandbox.policy import Policy

BASE = """(version 1) (allow default) (deny file-read-data file-write*)
(allow file-read-data (literal "/")) (allow file-read-data file-write* (subpath "/dev"))
(deny signal) (allow signal (target same-sandbox)) (deny appleevent-send) (deny lsopen)
(deny network-outbound) (allow network-outbound (remote ip "localhost:*"))"""
NETWORK = '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))'
CLOSED_PORT = '(deny network-outbound (remote ip "localhost:{}"))'
RULES = {
    "read": "(allow file-read-data {0}) (deny file-write* {0})",
    "write": "(allow file-read-data file-write* network-outbound {0})",
    "hidden": "(deny file-read-data file-write* network-outbound {0})",
    # Other programs' sockets in it stay out of reach, and so do Pawl's own files.
    "temporary": '(allow file-read-data file-write* {0}) (deny file-read-data file-write* (regex #"/T/pawl-"))',
}


def confine(policy: Policy) -> list[str]:
    """Later rules win. Paths go in as parameters, so that none needs quoting."""
    closed = [CLOSED_PORT.format(port) for port in sorted(host_ports().difference(policy.ports))]
    words, rules = [], [BASE, *([NETWORK] if policy.network else closed)]
    for number, (path, how) in enumerate(policy.layout.items()):
        if rule := RULES.get(_scratch_rule(path) if how == "scratch" else str(how)):
            words += ["-D", f"P{number}={path}"]
            rules.append(rule.format(f'(subpath (param "P{number}"))'))
    return [shutil.which("sandbox-exec") or "/usr/bin/sandbox-exec", *words, "-p", "\n".join(rules)]


def fix() -> str:
    return "Run Pawl outside any other sandbox."


def _scratch_rule(path: Path) -> str:
    """Seatbelt cannot mount an empty folder, so a shared one like /tmp is hidden."""
    if path == darwin_temp_dir():
        return "temporary"
    return "write" if path.parent.name == "node_modules" or path.match("lfs/tmp") else "hidden"
