"""Where the kits under `kits:` come from: Pawl itself, a folder, or a git repository at a pinned commit."""

import os
import re
import tempfile
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.git import GitError, run_git
from pawl.workspace.places import builtin_kit, cache_dir

GIT_URL = re.compile(r"\w[\w+.-]*://|\w[\w.-]*@[\w.-]+:")
PINNED = re.compile(r"(.+)@([0-9a-f]{40})")


def builtin_names() -> list[str]:
    return sorted(folder.name for folder in (builtin_kit() / "kits").glob("[!._]*") if folder.is_dir())


def kit_folder(root: Path, entry: str) -> Path:
    """The folder of one entry. A pinned kit is fetched when it is first needed."""
    if entry in builtin_names():
        return builtin_kit() / "kits" / entry
    if pinned := PINNED.fullmatch(entry):
        return _checkout(root, pinned[1], pinned[2])
    if GIT_URL.match(entry):
        raise PawlError(f"The kit {entry} is not pinned to a full commit id.", f"Run `pawl kit add {entry}`.")
    folder = root / os.path.expanduser(entry)
    if not entry.strip() or not folder.is_dir():
        known = ", ".join(builtin_names()) or "none"
        raise PawlError(f"There is no kit {entry!r}.", f"Give a folder, GIT_URL@COMMIT or a built-in kit ({known}).")
    return folder.resolve()


def pin(root: Path, source: str) -> str:
    """`URL` or `URL@BRANCH_OR_TAG` as `URL@COMMIT`."""
    if PINNED.fullmatch(source):
        return source
    parts = re.fullmatch(r"(.+?(?:://[^/]*/|:(?!//)).*?)@([^@:]+)", source)
    url, ref = parts.groups() if parts else (source, "HEAD")
    listed = [line.split("\t") for line in _git(root, url, "ls-remote", "--", url, ref, f"{ref}^{{}}").splitlines()]
    commits = {name: commit for commit, name in listed}
    for name in (ref, f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits:
            return f"{url}@{commits[name]}"
    raise PawlError(f"{url} has no branch or tag {ref}.", "After the @, give a branch, a tag or a full commit id.")


def _checkout(root: Path, url: str, commit: str) -> Path:
    folder = cache_dir() / "kits" / commit
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "kit")
            _git(root, url, "clone", "--quiet", "--no-checkout", "--", url, str(draft))
            _git(draft, url, "fetch", "--quiet", "origin", commit, check=False)  # it may be on no branch
            _git(draft, url, "checkout", "--quiet", "--detach", commit)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # else another run fetched it meanwhile
                    raise
    changes = _git(folder, url, "status", "--porcelain", "--ignored", "--untracked-files=all").splitlines()
    if _git(folder, url, "rev-parse", "HEAD").strip() != commit or any("__pycache__/" not in c for c in changes):
        raise PawlError(f"The copy of the kit {url} differs from commit {commit[:12]}.", f"Delete {folder}.")
    return folder


def _git(cwd: Path, url: str, *arguments: str, check: bool = True) -> str:
    try:
        return run_git(cwd, "-c", "core.autocrlf=false", *arguments, timeout=300).decode(errors="replace")
    except GitError as error:
        if not check:
            return ""
        fix = "Check the address, the commit and your access to it."
        raise PawlError(f"Cannot get the kit {url}: {error.said}", fix) from None
