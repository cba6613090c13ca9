"""A shell's temporary folder and processes: finding them, and clearing them away when their owner has died."""

import fcntl
import hashlib
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.places import common_git_dir, darwin_temp_dir, prefix_of

MARK = "PAWL_SHELL"  # in every command's environment; its value is the shell's temporary folder


def repository_id(root: Path) -> str:
    """The same for all of a repository's work trees. A kit in a subfolder has its own."""
    return hashlib.sha256(bytes((common_git_dir(root) or root) / prefix_of(root))).hexdigest()[:8]


def tmp_parent() -> Path:
    """A socket's path may have 104 bytes on macOS, and the usual temporary folder there leaves too few of them."""
    usual = Path(tempfile.gettempdir()).resolve()
    return Path("/tmp").resolve() if usual == darwin_temp_dir() else usual


def name_tmp(root: Path) -> Path:
    return tmp_parent() / f"pawl-{repository_id(root)}-{os.urandom(5).hex()}"


def make_tmp(folder: Path) -> int:
    """Create the folder. Gives the lock on it, which tells `reap` that its owner is alive."""
    try:
        while True:
            folder.mkdir(mode=0o700, exist_ok=True)
            if (held := lock(folder)) is not None:  # else a `reap` got in between
                return held
    except OSError as error:
        raise PawlError(f"Cannot make a temporary folder: {error}.", "Free some space, or set TMPDIR.") from None


def lock(folder: Path) -> int | None:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if folder.exists():
            return descriptor
    os.close(descriptor)
    return None


def reap(root: Path) -> None:
    """Clear away what the shells of this repository's dead runners left."""
    for folder in tmp_parent().glob(f"pawl-{repository_id(root.resolve())}-*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid() and (held := lock(folder)) is not None:
                kill_all(partial(marked, folder))
                remove(folder)
                os.close(held)


def marked(tmp: Path) -> list[int]:
    """The processes that carry a shell's mark. This finds them even after their supervisor has died."""
    import psutil

    everyone = psutil.process_iter(["environ"])
    return [process.pid for process in everyone if (process.info["environ"] or {}).get(MARK) == str(tmp)]


def in_session(leader: int) -> list[int]:
    """The living processes of a POSIX session, whatever their process group."""
    import psutil

    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


def kill_all(find: Callable[[], Iterable[int]]) -> None:
    deadline = time.monotonic() + 5
    while (found := set(find()) - {os.getpid()}) and time.monotonic() < deadline:
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Go, and tests of permissions, leave folders that cannot be written or read
        with suppress(OSError):
            folder.chmod(0o700)
            for parent, names, _ in os.walk(folder):
                for path in (Path(parent, name) for name in names):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
