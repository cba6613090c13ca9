"""Where the kits under `kits:` come from: Pawl itself, a folder, or a git repository at a pinned commit.

`SOURCE#NAME` is a plugin of the marketplace at SOURCE, and `SOURCE#./PATH` is a folder in it.
"""

import os
import re
import tempfile
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.kit.marketplace import find_listing
from pawl.kit.plugins import KitFolder, inside
from pawl.workspace.git import GitError, run_git
from pawl.workspace.places import builtin_kit, cache_dir

GIT_URL = re.compile(r"\w[\w+.-]*://|\w[\w.-]*@[\w.-]+:")
PINNED = re.compile(r"(.+)@([0-9a-f]{40})")


def builtin_names() -> list[str]:
    return sorted(folder.name for folder in (builtin_kit() / "kits").glob("[!._]*") if folder.is_dir())


def split_entry(root: Path, entry: str) -> tuple[str, str]:
    """The source, and what follows its `#`."""
    source, mark, part = entry.rpartition("#")
    return (source, part) if mark and not os.path.isdir(root / os.path.expanduser(entry)) else (entry, "")


def find_kit(root: Path, entry: str) -> KitFolder:
    """A pinned kit is fetched when it is first needed."""
    source, part = split_entry(root, entry)
    folder = _folder(root, source)
    if not part or part.startswith("."):
        return KitFolder(inside(folder, part).resolve() if part else folder)
    listing = find_listing(folder, part)
    if listing.url:
        if not PINNED.fullmatch(f"{listing.url}@{listing.ref}"):
            raise PawlError(f"The marketplace does not pin {part} to a commit.", f"Run `pawl kit add '{entry}'`.")
        folder = _checkout(root, listing.url, listing.ref)
    return KitFolder(inside(folder, listing.path).resolve(), listing.fields)


def kit_folder(root: Path, entry: str) -> Path:
    return find_kit(root, entry).path


def absolute_entry(root: Path, entry: str) -> str:
    """An entry that names the same kit from any folder."""
    source, part = split_entry(root, entry)
    return f"{_folder(root, source)}#{part}" if part else str(_folder(root, source))


def pin_plugin(root: Path, source: str, part: str) -> str:
    """The entry for `part` of a pinned `source`. A plugin that is listed at a moving branch is pinned by itself."""
    if not part.startswith("."):
        listing = find_listing(_folder(root, source), part)
        address = f"{listing.url}@{listing.ref}".removesuffix("@")
        if listing.url and not PINNED.fullmatch(address):
            path = os.path.normpath(listing.path)
            return pin(root, address) + ("" if path == "." else f"#./{path}")
    return f"{source}#{part}"


def _folder(root: Path, entry: str) -> Path:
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
