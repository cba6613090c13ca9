"""A throwaway `.git` for the programs that expect a repository of their own: commit hooks and init.sh.

In a linked worktree they would write to the user's settings and hooks, and git would give them a GIT_DIR that leads
their tests there too. This one borrows the user's objects, and has copies of the rest.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pawl.workspace import git_files
from pawl.workspace.git import run_git
from pawl.workspace.sandbox.git_settings import quoted, safe_settings
from pawl.workspace.untracked import delete, relocate
from pawl.workspace.worktree import Worktree

COPIED = ("shallow", "info/exclude", "info/attributes")


@contextmanager
def private_repository(tree: Worktree, branch: str = "") -> Iterator[None]:
    """`branch` is checked out at the tree's head, and the files that are shown are staged."""
    branch = branch or "pawl-work"
    top, user, own = tree.top, tree.user, tree.top.root / ".git"
    refs = user.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
    delete(own)
    try:
        hashes = f"--object-format={'sha1' if len(tree.record.head) == 40 else 'sha256'}"
        options = ("--quiet", "--template=", hashes, f"--initial-branch={branch}")
        run_git(top.root, "init", *options, env={"GIT_DEFAULT_REF_FORMAT": "files"})
        _write(own / "objects/info/alternates", bytes(user.common_dir / "objects"))
        _write(own / "packed-refs", os.fsencode(f"{refs}\n" if refs else ""))
        _write(own / "refs/heads" / branch, tree.record.head.encode())
        _write(own / "config", (own / "config").read_bytes() + _settings(tree).encode())
        for name in [name for name in COPIED if (user.common_dir / name).is_file()]:
            _write(own / name, (user.common_dir / name).read_bytes())
        for index in (tree.folder / "index", *top.git_dir.glob("sharedindex.*")):
            shutil.copy2(index, own)
        (top.git_dir / "modules").mkdir(exist_ok=True)  # a submodule that init.sh fetches has to outlast this
        for name in [name for name in ("modules", *git_files.KEYS) if (top.git_dir / name).exists()]:
            (own / name).symlink_to(top.git_dir / name)
        _copy_hooks(tree, own / "hooks")
        yield
    finally:
        git_files.reset_git_dir(top.root, top.git_dir, tree.record.head)


def _settings(tree: Worktree) -> str:
    text = safe_settings(tree.user.root)
    if (hooks := tree.user.hooks_folder()) != tree.user.common_dir / "hooks":
        text += f"[core] hooksPath = {quoted(str(hooks))}\n"
    return relocate(text, tree.user.top.root, tree.top.root)


def _copy_hooks(tree: Worktree, folder: Path) -> None:
    """A hook that names a program in the user's tree, as pre-commit's does, gets the checkout's."""
    folder.mkdir()
    source = tree.user.common_dir / "hooks"
    for hook in [path for path in source.rglob("*") if path.is_file() and path.suffix != ".sample"]:
        copy = folder / hook.relative_to(source)
        if hook.is_symlink() and hook.resolve().is_relative_to(tree.user.top.root):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.symlink_to(relocate(str(hook.resolve()), tree.user.top.root, tree.top.root))
        else:
            text = os.fsdecode(hook.read_bytes())
            _write(copy, os.fsencode(text if "\0" in text else relocate(text, tree.user.top.root, tree.top.root)))
            shutil.copymode(hook, copy)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
