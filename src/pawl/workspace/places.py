"""Where things are. Worked out without starting git, because quick commands and hooks need it."""

import os
from pathlib import Path


def find_root(start: Path | None = None) -> Path:
    """The top of the git repository around `start`; outside one, `start` itself."""
    start = (start or Path.cwd()).resolve()
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), start)


def git_dir(root: Path) -> Path | None:
    """This work tree's own git directory. In a linked worktree or a submodule, `.git` is a file that names it."""
    entry = root / ".git"
    if entry.is_file():
        return (root / os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return entry if entry.is_dir() else None


def common_git_dir(root: Path) -> Path | None:
    """The git directory that all of a repository's work trees share."""
    return common_dir(own) if (own := git_dir(root)) else None


def common_dir(own: Path) -> Path:
    return (own / (own / "commondir").read_text().strip()).resolve() if (own / "commondir").is_file() else own


def state_dir(root: Path) -> Path:
    """The private folder for journals, locks and caches. It is never in the tree, so it never dirties it."""
    if inside := git_dir(root):
        folder = inside / "pawl"
    else:
        import hashlib

        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        folder = home / "pawl" / f"{root.name}-{hashlib.sha256(bytes(root)).hexdigest()[:12]}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cache_dir() -> Path:
    """Downloads that all of the user's repositories share."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pawl"


def builtin_kit() -> Path:
    """The kit that ships with Pawl: inside the package when installed, the repository's root in a checkout."""
    package = Path(__file__).parent.parent
    return package / "builtin" if (package / "builtin").is_dir() else package.parent.parent
