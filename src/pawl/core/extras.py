"""Pawl's optional libraries, and the command that adds them to this installation."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from pawl.core.errors import PawlError

DISTRIBUTION = "pawl-kit"


def require_extra(extra: str, *modules: str) -> None:
    """A package must be named before its submodules, since looking for one of those imports it."""
    for module in modules:
        if find_spec(module) is None:
            raise PawlError(f"Pawl's `{extra}` extra is not installed.", f"Run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """It names the extra's libraries, so it needs no clone of Pawl and keeps the extras that are there."""
    from importlib.metadata import requires

    listed = (line.replace('"', "'").partition(";") for line in requires(DISTRIBUTION) or ())
    libraries = [library.strip() for library, _, marker in listed if f"extra == '{extra}'" in marker]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return shlex.join(["pipx", "inject", "--force", DISTRIBUTION, *libraries])
    if find_spec("pip") is None:  # uv's environments have none
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *libraries])
    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])
