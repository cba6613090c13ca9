"""Writable caches for package managers and compilers, kept apart from those that the user's own builds trust.

A repository has two sets: one for installs, hooks and proofs, and one for sessions. So no proof uses a session's.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pawl.core.settings import Sandbox
from pawl.workspace.environment import nearest_venv
from pawl.workspace.leftovers import repository_id
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.toolchains import IN_CACHE, gradle_home, holds_login

CACHES = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "npm_config_cache": "npm", "GOCACHE": "go-build"}
# These managers write to folders of their own only when they install.
STORES = {
    "PNPM_HOME": "pnpm",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "YARN_GLOBAL_FOLDER": "berry",
    "POETRY_CACHE_DIR": "poetry",
}


def private_caches(root: Path, project: Path, tmp: Path, sandbox: Sandbox) -> tuple[Path, dict[str, str]]:
    """The folder, and the variables that point to it. It outlasts the shell, or each proof would compile from cold."""
    proofs = cache_folder(project)
    folder = sandbox.private or (proofs if sandbox.proving or sandbox.installing else sessions_cache_folder(project))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        folder = tmp
    folder = folder.resolve()
    for name in IN_CACHE:
        link(folder / name, cache_dir().parent / name)
        link(folder / name, proofs / name)
    env = {"XDG_CACHE_HOME": str(folder)} | {variable: str(folder / name) for variable, name in CACHES.items()}
    if sandbox.network or sandbox.installing:  # otherwise Go and Cargo read what the user has downloaded
        env |= own_downloads(folder)
        link(folder / "config.toml", Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "config.toml")
    if (gradle := gradle_home()) not in [root / os.path.expanduser(name) for name in sandbox.writable]:
        env |= _own_gradle_home(_gradle_folder(folder, proofs.resolve()), gradle)
    if holds_login(Path.home() / ".npmrc") and not sandbox.installing:  # Yarn ends if it cannot read that file
        env["npm_config_userconfig"] = str(tmp / ".npmrc")
    if sandbox.installing:
        env |= {variable: str(folder / name) for variable, name in STORES.items()}
    elif (venv := nearest_venv(root)) and venv not in map(root.joinpath, sandbox.writable):
        env["UV_NO_SYNC"] = "1"  # `uv run` would try to update the read-only environment
    if not sandbox.installing and any(root.glob("node_modules/find-cache-dir*")):
        # That package, which xo and nyc use, takes a read-only node_modules for one whose .cache cannot be written.
        env["CACHE_DIR"] = str(root / "node_modules/.cache")
    return folder, env


def _gradle_folder(folder: Path, proofs: Path) -> Path:
    """Gradle reads only one cache besides its own, so what installs have downloaded is copied, once for each state."""
    jars = sorted(proofs.glob("gradle/caches/modules-2/files-*/*/*/*")) if folder != proofs else []
    if not jars or not (source := proofs / "gradle").resolve().is_relative_to(proofs):
        return folder / "gradle"
    own = folder / f"gradle-{hashlib.sha256(repr(jars).encode()).hexdigest()[:8]}"
    if not os.path.lexists(own):
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copytree(source, Path(scratch, "copy"), symlinks=True).rename(own)
    return own


def _own_gradle_home(own: Path, users: Path) -> dict[str, str]:
    """Gradle writes to its home on every start. It reads the user's downloads, but takes its locks in its own."""
    for path in users.glob("wrapper/dists/*/*/*"):
        if path.suffix != ".lck":
            link(own / path.relative_to(users), path)
    shared = {"GRADLE_RO_DEP_CACHE": str(users / "caches")} if (users / "caches/modules-2").is_dir() else {}
    return {"GRADLE_USER_HOME": str(own), **shared}


def cache_folder(root: Path) -> Path:
    return cache_dir() / "sandbox" / repository_id(root)


def sessions_cache_folder(root: Path) -> Path:
    return cache_dir() / "sandbox" / f"{repository_id(root)}-sessions"


def own_downloads(folder: Path) -> dict[str, str]:
    """What points Go and Cargo to the packages that were downloaded in a sandbox."""
    return {"GOMODCACHE": str(folder / "go-mod"), "CARGO_HOME": str(folder)}


def link(path: Path, target: Path) -> None:
    with suppress(OSError):
        if target.exists() and path.parent.resolve() == path.parent:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)
