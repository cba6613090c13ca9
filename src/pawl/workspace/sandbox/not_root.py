"""Running a service as someone other than root, since PostgreSQL and MySQL refuse to be root."""

import functools
import os
import shutil
import subprocess

# In a user namespace that maps nobody, a process and all files seem to be the user nobody's. No right is gained.
UNSHARE = ("unshare", "--user")
# Most containers have no user namespaces. There it really is nobody, and may still pass through root's folders.
SETPRIV = (
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--securebits=+no_setuid_fixup"),
    *("--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
)


def disguise() -> tuple[str, ...]:
    """The words to put before a command in the sandbox. There are none where that is needless or impossible."""
    return UNSHARE if _helps(UNSHARE) else ()


def needs_other_user() -> bool:
    """Whether the whole sandbox has to start through SETPRIV."""
    return not disguise() and _helps(SETPRIV)


def _helps(words: tuple[str, ...]) -> bool:
    program = shutil.which(words[0]) if os.getuid() == 0 else None
    return bool(program and _succeeds(program, *words[1:], "true"))


@functools.cache
def _succeeds(*command: str) -> bool:
    return subprocess.run(command, input=b"", capture_output=True).returncode == 0
