"""A checkout of Pawl's own: a prepared tree that commits as the user would, with their hooks."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.core.text import clip
from pawl.workspace import untracked
from pawl.workspace.git import NO_HOUSEKEEPING
from pawl.workspace.hook_downloads import LANGUAGES, hook_hosts, lend_pre_commit_store, pre_commit_store
from pawl.workspace.init_sh import SetUpFailed
from pawl.workspace.packages.installing import node_headers
from pawl.workspace.prepared import PreparedTree
from pawl.workspace.private_repository import private_repository
from pawl.workspace.sandbox.caches import cache_folder
from pawl.workspace.services import ServiceShell
from pawl.workspace.shell import Completed, Shell, is_sandboxed

__all__ = ["Checkout", "CommitRefused", "SetUpFailed"]

HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
HOOK_TIMEOUT = 1800  # seconds
NOT_THE_WORK = re.compile(r"No space left on device|Disk quota exceeded|: (command )?not found$", re.MULTILINE)


class CommitRefused(PawlError):
    """A commit hook said no. Whoever made the change can mend it."""


class Checkout(PreparedTree):
    def commit(self, parent: str, tree: str, message: str) -> str:
        """Commit `tree` as the user would. Their hooks may reformat it, and the commit has the result.

        The hooks run on a trial commit in the sandbox. The real one is made outside, where it can be signed.
        """
        if self._has_hook(*HOOKS):
            tree, message = self._through_hooks(parent, tree, message)
        commit = self.repo.commit_tree(tree, parent, message)
        self.reset_to(commit)
        return commit

    def try_pre_commit(self) -> str:
        """What the pre-commit hook has against the tree that is shown. Empty if nothing."""
        if not self._has_hook("pre-commit"):
            return ""
        with self.hook_shell() as shell:
            done = shell.run('"$(git rev-parse --git-path hooks)/pre-commit"', HOOK_TIMEOUT, cwd=str(self.top.root))
        return done.output if done.code and self.snapshot() == self.record.tree else ""

    def _has_hook(self, *names: str) -> bool:
        configured = self.repo.git("config", "--get-regexp", r"^hook\..*\.event$", check=False).split()
        folder = self.repo.hooks_folder()
        return any(name in configured or os.access(folder / name, os.X_OK) for name in names)

    def _through_hooks(self, parent: str, tree: str, message: str) -> tuple[str, str]:
        try:
            self.set_up(parent, tree)  # a hook may need a package that the work adds
        except SetUpFailed as error:
            raise CommitRefused(error.problem) from None
        for _ in range(3):
            self.reset_to(parent, tree)
            done, hooked_message, added = self._trial_commit(tree, message)
            if edited := [path for path, how in self.repo.changes(tree, self.snapshot()).items() if how != "A"]:
                tree = self.repo.with_files(tree, edited)
            elif done.code:
                raise self._refusal(parent, tree, done)
            else:
                return self.top.with_files(tree, [path for path in added if not self._is_private(path)]), hooked_message
        raise CommitRefused("The repository's commit hook changes the files every time it runs.")

    def _trial_commit(self, tree: str, message: str) -> tuple[Completed, str, list[str]]:
        """How it ended, its message, and the files that a hook added."""
        commit = shlex.join(["git", *NO_HOUSEKEEPING, "commit", "-q", "--allow-empty", "--cleanup=whitespace", "-F-"])
        added = f"git diff-tree -r -z --name-only --no-renames --diff-filter=A {self.repo.tree(tree)} HEAD"
        with self.hook_shell() as shell:
            script = f'{commit} && {{ git log -1 -z --no-show-signature --format=%B; {added}; }} >"$TMPDIR/commit"'
            done = shell.run(script, HOOK_TIMEOUT, stdin=message)
            result = b"" if done.code or (file := shell.tmp / "commit").is_symlink() else file.read_bytes()
        hooked_message, *paths = os.fsdecode(result).removesuffix("\0").split("\0")
        return done, hooked_message, paths

    def _is_private(self, path: str) -> bool:
        """A hook that runs `git add` can stage the copies of the user's own files."""
        return path in (*self.record.seeded, *self.record.unwatched) or untracked.inside(path, self.record.whole)

    @contextmanager
    def hook_shell(self) -> Iterator[Shell]:
        env = node_headers()
        if is_sandboxed(self.settings.sandbox):
            lend_pre_commit_store(store := cache_folder(self.user.root) / "pre-commit")
            env["PRE_COMMIT_HOME"] = str(store)
        sandbox = self._hook_sandbox
        with private_repository(self), ServiceShell(self.root, self.settings, env, sandbox) as shell:
            yield shell

    @cached_property
    def _hook_sandbox(self) -> Sandbox:
        """It reaches the hooks' downloads and the registries, but has none of the user's logins."""
        sandbox, downloads = self.settings.sandbox, hook_hosts(self.top, self.users_commit)
        hosts = (*self.for_installs(LANGUAGES if downloads else frozenset()).hosts, *downloads)
        readable = (*sandbox.readable, str(pre_commit_store()), str(self.repo.hooks_folder()))
        return sandbox._replace(hosts=hosts, readable=readable)

    def _refusal(self, parent: str, tree: str, done: Completed) -> PawlError:
        self.repo.commit_tree(tree, parent, "A trial")  # raises if git cannot commit even without hooks
        if NOT_THE_WORK.search(done.output) or done.output.startswith("fatal: "):
            fix = "Mend that. Commit hooks run in Pawl's checkout and sandbox, so init.sh must install what they need."
            return PawlError(f"git could not commit:\n{clip(done.output.strip(), 3000)}", fix)
        return CommitRefused(f"The repository's commit hook refused the commit:\n{done.output.strip()}")
