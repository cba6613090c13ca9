"""Where things are. Worked out without starting git, because quick commands and hooks need it."""

import os
import sys
from itertools import chain
from pathlib import Path

LISTS = ("feature_list.json", "prd.json", ".taskmaster/tasks/tasks.json")
FORMAT_MARK = "format-3"  # a file in each state folder that needs no migration
CS_DARWIN_USER_TEMP_DIR = 65537  # from unistd.h; Python has no name for it


def find_root(start: Path | None = None) -> Path:
    """The nearest folder with a kit dropped in, else the top of the repository. Outside a repository, `start`."""
    folders = up_to_top((start or Path.cwd()).resolve())
    return next(filter(has_kit, folders), folders[-1])


def has_kit(folder: Path) -> bool:
    """An agent.yaml alone is not enough: kits that are shared have one, and so do other programs."""
    return (folder / "agent.yaml").is_file() and any((folder / name).exists() for name in ("init.sh", *LISTS))


def sidecar_of(path: Path) -> Path | None:
    """Where a Markdown feature list has its other fields. None for any other list."""
    real = Path(os.path.realpath(path))
    return real.with_suffix(".pawl.json") if real.suffix.lower() in (".md", ".markdown") else None


def top_of(folder: Path) -> Path:
    """The top of the work tree around `folder`. Outside a repository, `folder`."""
    return next((each for each in chain([folder], folder.parents) if os.path.exists(f"{each}/.git")), folder)


def up_to_top(folder: Path) -> list[Path]:
    """`folder`, then each folder above it in its work tree."""
    return [folder, *folder.parents[: len(folder.parts) - len(top_of(folder).parts)]]


def prefix_of(root: Path) -> str:
    """The path from the top of the work tree to `root`, such as `services/api/`. Empty at the top."""
    return "".join(f"{part}/" for part in root.parts[len(top_of(root).parts) :])


def git_dir(root: Path) -> Path | None:
    """This work tree's own git directory. In a linked worktree or a submodule, `.git` is a file that names it."""
    entry = top_of(root) / ".git"
    if entry.is_file():
        return (entry.parent / os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return entry if entry.is_dir() else None


def common_git_dir(root: Path) -> Path | None:
    """The git directory that all of a repository's work trees share."""
    return common_dir(own) if (own := git_dir(root)) else None


def common_dir(own: Path) -> Path:
    return (own / (own / "commondir").read_text().strip()).resolve() if (own / "commondir").is_file() else own


def state_dir(root: Path) -> Path:
    """The private folder for journals, locks and caches. It is never in the tree, so it never dirties it."""
    if inside := git_dir(root):
        folder = _state_in(inside, root)
        if not folder.is_dir():
            (inside / "pawl").mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / FORMAT_MARK).touch()
    else:
        import hashlib

        home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        folder = home / "pawl" / f"{root.name}-{hashlib.sha256(bytes(root)).hexdigest()[:12]}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def shared_state_dir(root: Path) -> Path:
    """The one of the main work tree, if it has one. A checkout's own is removed with the checkout."""
    shared = common_git_dir(root)
    return _state_in(shared, root) if shared and _state_in(shared, root).is_dir() else state_dir(root)


def _state_in(git_folder: Path, root: Path) -> Path:
    name = prefix_of(root).rstrip("/").replace("%", "%25").replace("/", "%2F")
    return git_folder / "pawl/folders" / name if name else git_folder / "pawl"


def cache_dir() -> Path:
    """Downloads that all of the user's repositories share."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pawl"


def darwin_temp_dir() -> Path | None:
    """The user's temporary folder on macOS. mktemp, bash's here-documents and Java use it whatever TMPDIR says."""
    name = os.confstr(CS_DARWIN_USER_TEMP_DIR) if sys.platform == "darwin" else None
    return Path(name).resolve() if name else None


def builtin_kit() -> Path:
    """The kit that ships with Pawl: inside the package when installed, the repository's root in a checkout."""
    package = Path(__file__).parent.parent
    return package / "builtin" if (package / "builtin").is_dir() else package.parent.parent


def requests_file(root: Path) -> Path:
    """Each feature's pull request and status, as the forge last gave them."""
    return state_dir(root) / "requests.json"
