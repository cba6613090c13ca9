"""Git's own configuration and hooks. No commit holds them, and without a sandbox a session could change them."""

import os
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.kept import displace
from pawl.workspace.places import common_git_dir, git_dir


class GitSettings:
    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, common_git_dir(root) or root / ".git"
        self._found = self._read()

    def restore(self) -> list[str]:
        """Undo every change and name it. The changed file is kept in the state folder, under displaced/."""
        now = self._read()
        changed = sorted(path for path in now.keys() | self._found.keys() if now.get(path) != self._found.get(path))
        for path in changed:
            if path in now:
                displace(self._root, path)
            if path in self._found:
                content, mode, link = self._found[path]
                if link:
                    path.symlink_to(link)
                else:
                    write_atomic(path, content)
                    path.chmod(mode)
        for name in ("rebase-merge", "rebase-apply"):  # no run starts during a rebase, and no reset ends one
            if (rebase := (git_dir(self._root) or self._folder) / name).exists():
                displace(self._root, rebase)
        return [f".git/{path.relative_to(self._folder)}" for path in changed]

    def _read(self) -> dict[Path, tuple[bytes, int, str]]:
        named = (self._folder / name for name in ("config", "info/exclude", "info/attributes"))
        return {
            path: (b"", 0, os.readlink(path)) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode, "")
            for path in (*named, *(self._folder / "hooks").glob("*"))
            if path.is_symlink() or path.is_file()
        }
