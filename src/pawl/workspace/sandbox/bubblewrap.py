"""A policy as bubblewrap's arguments. It builds a root that holds only what is allowed."""

import os
import shutil
import stat
from pathlib import Path

from pawl.workspace.sandbox.listeners import host_sockets
from pawl.workspace.sandbox.policy import Layout, Policy, StandIn, access

INSTALL = {
    "apt-get": "apt-get install bubblewrap",
    "dnf": "dnf install bubblewrap",
    "pacman": "pacman -S bubblewrap",
    "zypper": "zypper install bubblewrap",
    "apk": "apk add bubblewrap",
}
APPARMOR_RESTRICTS = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
PROFILE = "abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}"


def confine(policy: Policy) -> list[str]:
    # As process 1 the supervisor cannot be signalled from inside, and when it ends the kernel kills all the rest.
    # --die-with-parent is left out because it follows the thread that started the sandbox, not the process.
    words = ["--unshare-all", "--as-pid-1", "--cap-drop", "ALL", *(["--share-net"] if policy.network else [])]
    words += ["--dev", "/dev", "--proc", "/proc"]
    last = []
    for path, how in sorted((policy.layout | _covered_sockets(policy.layout)).items()):
        name = str(path)
        if isinstance(how, Path):
            words += ["--ro-bind-try", str(how), name]
        elif isinstance(how, StandIn):
            words += ["--bind", str(how.folder), name]
        elif how in ("read", "write"):
            words += ["--ro-bind-try" if how == "read" else "--bind", name, name]
        elif how == "link":
            words += ["--symlink", os.readlink(path), name] if _is_empty(policy.layout, path.parent) else []
        elif path.is_dir() and path != path.parent:
            words += ["--tmpfs", name]
            last += ["--remount-ro", name] if how == "hidden" else []
        elif not _is_empty(policy.layout, path.parent) and path.exists():
            words += ["--dev-bind", "/dev/null", name]
    return [shutil.which("bwrap") or "bwrap", *words, *last, "--remount-ro", "/", "--"]


def fix() -> str:
    if not (program := shutil.which("bwrap")):
        command = next((line for manager, line in INSTALL.items() if shutil.which(manager)), None)
        return f"Run: sudo {command}" if command else "Install bubblewrap."
    if APPARMOR_RESTRICTS.exists() and APPARMOR_RESTRICTS.read_text().strip() == "1":
        file = "/etc/apparmor.d/bwrap"
        return f"Run: echo '{PROFILE.format(program)}' | sudo tee {file} && sudo apparmor_parser -r {file}"
    if Path("/.dockerenv").exists() or Path("/run/.containerenv").exists():
        return "Start the container with: --security-opt seccomp=unconfined --security-opt systempaths=unconfined"
    return "Run: sudo sysctl -e -w kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000"


def _is_empty(layout: Layout, folder: Path) -> bool:
    return access(layout, folder) in ("hidden", "scratch")


def _covered_sockets(layout: Layout) -> Layout:
    """A read-only mount does not stop a connection. A socket that the policy names itself stays open."""
    in_sight = [path for path in host_sockets() if path not in layout and access(layout, path) == "read"]
    return {path: "hidden" for path in in_sight if all(map(_can_enter, path.parents))}


def _can_enter(folder: Path) -> bool:
    """Root has no special rights inside, so bubblewrap cannot mount in another user's private folder."""
    status = folder.stat()
    return bool(os.getuid() or status.st_uid == 0 or status.st_mode & stat.S_IXOTH)
