"""The git worktrees that a run makes for itself, and their removal, after a crash too."""

import json
import os
import threading
from pathlib import Path

from pawl.workspace.environment import OWN_IMPORTS
from pawl.workspace.leftovers import remove, repository_id
from pawl.workspace.places import cache_dir, common_git_dir, state_dir
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell

# Run by the project's Python: where would it import from? Editable installs use a path entry or an import hook.
IMPORT_ROOTS = """
import json, os, sys
hooked = [p for m in list(sys.modules.values()) if m.__name__.startswith("__editable__") for p in m.MAPPING.values()]
hooked += [p.removesuffix("/__init__.py") for f in sys.meta_path for p in getattr(f, "_redirections", {}).values()]
print(json.dumps(sys.path + [os.path.dirname(p) for p in hooked]))
"""
_adding = threading.Lock()  # git reads every other worktree's files as it adds one


class Worktrees:
    """They lie outside the repository: inside, test runners and module lookups would wander up into the user's tree."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self._mark = repo, f"pawl {repository_id(repo.root)}"
        self._folder = (cache_dir() / "worktrees" / repository_id(repo.root)).resolve()

    def add(self, name: str, *what: str) -> Repo:
        path = self._folder / name
        with _adding:
            remove(path)
            self.repo.git("worktree", "add", "--quiet", "--lock", "--reason", self._mark, str(path), *what)
        return Repo(path)

    def existing(self) -> list[Repo]:
        return [Repo(path) for _, path in self._entries() if path and (path / ".git").is_file()]

    def remove_all(self) -> None:
        """By hand, since `git worktree prune` would take the user's own unmounted worktrees with it."""
        for entry, path in self._entries():
            for folder in filter(None, [path, entry]):
                remove(folder)
        remove(self._folder)

    def _entries(self) -> list[tuple[Path, Path | None]]:
        """Git's own record of each, and its folder, if git got as far as naming one."""
        locks = ((common_git_dir(self.repo.root) or self.repo.git_dir) / "worktrees").glob("*/locked")
        pointers = [lock.with_name("gitdir") for lock in locks if lock.read_text().strip() == self._mark]
        named = {pointer: pointer.read_text().strip() if pointer.exists() else "" for pointer in pointers}
        return [(file.parent, (file.parent / name).resolve().parent if name else None) for file, name in named.items()]


def import_own_code(shell: Shell, home: Path) -> None:
    """If Python would import from `home`, the user's checkout, put the same folders of this worktree ahead of them."""
    (record := state_dir(shell.root) / OWN_IMPORTS).unlink(missing_ok=True)
    found = shell.run('"$(command -v python || command -v python3)" - 2>/dev/null', 60, stdin=IMPORT_ROOTS)
    roots = (
        [Path(path).resolve() for path in json.loads(found.output.splitlines()[-1]) if path] if not found.code else []
    )
    own = [shell.root / path.relative_to(home) for path in roots if path.is_relative_to(home)]
    record.write_text(os.pathsep.join(str(path) for path in dict.fromkeys(own) if path.is_dir()))
