"""Git's side of a checkout: a linked worktree that has what the user's own has, and needs no network to get it."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

from pawl.workspace.git import Repo
from pawl.workspace.places import git_dir
from pawl.workspace.untracked import delete

OWNER = "pawl checkout for "  # begins the reason on git's lock, which ends with the owner's git directory
KEYS = ("git-crypt", "crypt")  # filters look for these in the worktree's own git directory
# What a session's git commands can leave half done.
UNFINISHED = (
    *("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer"),
    *("rebase-merge", "rebase-apply", "index.lock", "HEAD.lock"),
)
_adding = threading.Lock()  # git reads every other worktree's files as it adds one


def add(user: Repo, root: Path, commit: str, reason: str = "") -> Path:
    """Make an empty worktree, and return its git directory. The lock keeps `git worktree prune` away from it."""
    with _adding:
        for entry, path, _ in registered(user):
            if path == root:
                delete(entry)
        options = ("--quiet", "--detach", "--no-checkout", "--lock", "--reason", reason or f"{OWNER}{user.git_dir}")
        user.git("worktree", "add", *options, str(root), commit)
    own = Repo(root).git_dir
    delete(own / "info/sparse-checkout")  # or a new file outside the user's cone would vanish before its proof
    for name in KEYS:
        if (user.git_dir / name).exists():
            (own / name).symlink_to(user.git_dir / name)
    return own


def registered(user: Repo) -> Iterator[tuple[Path, Path | None, str]]:
    """Each locked worktree: git's record of it, its folder if git got as far as naming one, and the lock's reason."""
    for lock in (user.common_dir / "worktrees").glob("*/locked"):
        yield lock.parent, worktree_of(lock.parent), os.fsdecode(lock.read_bytes()).strip()


def worktree_of(entry: Path) -> Path | None:
    """The folder that git's record of a worktree names."""
    pointer = entry / "gitdir"
    name = os.fsdecode(pointer.read_bytes()).strip() if pointer.exists() else ""
    return (entry / name).resolve().parent if name else None


def reset_git_dir(root: Path, own: Path, head: str) -> None:
    """Detach HEAD at `head`, whatever a session has done to the worktree's git files."""
    if not (root / ".git").is_file() or git_dir(root) != own:
        delete(root / ".git")
        (root / ".git").write_bytes(b"gitdir: " + bytes(own) + b"\n")
    for name in UNFINISHED:
        delete(own / name)
    file = own / "HEAD"
    if file.is_symlink() or not file.is_file() or file.read_bytes() != f"{head}\n".encode():
        Repo(root).git("update-ref", "--no-deref", "HEAD", head)


def offline(user: Repo) -> dict[str, str]:
    """The environment in which git-lfs fills files from the user's own store, and leaves the others as pointers."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_LFS_SKIP_DOWNLOAD_ERRORS": "1",
        "GIT_CONFIG_COUNT": str(first + 1),
        f"GIT_CONFIG_KEY_{first}": "lfs.url",
        f"GIT_CONFIG_VALUE_{first}": user.common_dir.as_uri(),
    }


def fill_submodules(repo: Repo, origin: Path) -> None:
    """Check out the submodules that the user has, from the user's own copies, and undo any change inside them."""
    for path, commit in repo.submodules().items():
        if not (origin / path / ".git").exists():
            continue
        root = repo.root / path
        if not (root / ".git").is_dir():
            delete(root)
            Repo(origin).git("clone", "--quiet", "--shared", "--no-checkout", str(origin / path), str(root))
        inner = Repo(root)
        if inner.resolve(f"{commit}^{{commit}}"):  # else the user has not fetched it either
            inner.git("checkout", "--quiet", "--force", "--detach", commit)
            inner.git("clean", "--quiet", "-ffd")
            fill_submodules(inner, origin / path)


def shared_settings(repo: Repo) -> dict[str, bytes]:
    """The configuration and hooks that all of a repository's worktrees share, by name."""
    folder = repo.common_dir
    files = [folder / "config", folder / "info/exclude", folder / "info/attributes", *(folder / "hooks").glob("*")]
    return {f".git/{file.relative_to(folder)}": file.read_bytes() for file in files if file.is_file()}
