"""Git's own configuration and hooks. No commit holds them, and without a sandbox a session could change them."""

from pathlib import Path

from pawl.workspace.copies import Copies
from pawl.workspace.kept import displace
from pawl.workspace.places import common_git_dir, git_dir


class GitSettings:
    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, common_git_dir(root) or root / ".git"
        named = [self._folder / name for name in ("config", "info/exclude", "info/attributes")]
        self._copies = Copies(root, lambda: [*named, *(self._folder / "hooks").glob("*")])

    def restore(self) -> list[str]:
        """Undo every change and name it."""
        changed = self._copies.restore()
        for name in ("rebase-merge", "rebase-apply"):  # no run starts during a rebase, and no reset ends one
            if (rebase := (git_dir(self._root) or self._folder) / name).exists():
                displace(self._root, rebase)
        return [f".git/{path.relative_to(self._folder)}" for path in changed]
