"""A checkout of Pawl's own: a prepared tree that commits as the user would, with their hooks."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.core.spans import span
from pawl.core.text import clip
from pawl.workspace import untracked
from pawl.workspace.disk import NO_SPACE
from pawl.workspace.git_command import NO_HOUSEKEEPING
from pawl.workspace.hook_downloads import LANGUAGES, hook_hosts, lend_pre_commit_store, pre_commit_store
from pawl.workspace.init_sh import SetUpFailed
from pawl.workspace.packages.installing import node_headers
from pawl.workspace.prepared import PreparedTree
from pawl.workspace.private_repository import private_repository
from pawl.workspace.sandbox.caches import cache_folder
from pawl.workspace.services import ServiceShell
from pawl.workspace.shell import Completed, Shell, is_sandboxed

__all__ = ["Checkout", "CommitRefused", "SetUpFailed"]

MESSAGE_HOOKS = ("prepare-commit-msg", "commit-msg")
HOOKS = ("pre-commit", *MESSAGE_HOOKS, "post-commit")
HOOK_TIMEOUT = 1800  # seconds
HOOKS_FOLDER = '"$(git rev-parse --git-path hooks)"'
TRY_MESSAGE = f"""file=.git/COMMIT_EDITMSG; cat >$file
hook() {{ [ ! -x {HOOKS_FOLDER}/"$1" ] || {HOOKS_FOLDER}/"$@"; }}
hook prepare-commit-msg $file message && hook commit-msg $file && git stripspace <$file >"$TMPDIR/commit"
"""


class CommitRefused(PawlError):
    """A commit hook said no."""


class Checkout(PreparedTree):
    branch = ""  # the user's, for which the commits are made. Empty on a detached HEAD
    holder_recovered = False  # whether the checkout that its holder had in the last run was found, and its work saved

    def try_pre_commit(self, parent: str, tree: str, on_branch: bool = True) -> Completed | None:
        """How the pre-commit hook ended, if it refuses `tree` and does not just reformat it."""
        if not os.access(self.user.hooks_folder() / "pre-commit", os.X_OK):
            return None
        self.reset_to(parent, tree)
        with span("hooks"), self.hook_shell(self.branch if on_branch else "") as shell:
            done = shell.run(f"{HOOKS_FOLDER}/pre-commit", HOOK_TIMEOUT, cwd=str(self.top.root))
        return done if done.code and not self._edited(tree) else None

    def try_message(self, parent: str, message: str) -> tuple[Completed, str]:
        """How the hooks for messages ended, and what they made of this one."""
        self.reset_to(parent)
        with self.hook_shell(self.branch) as shell:
            done = shell.run(TRY_MESSAGE, HOOK_TIMEOUT, cwd=str(self.top.root), stdin=f"{message.strip()}\n")
            return done, _result(shell, done) or message

    def through_hooks(self, parent: str, tree: str, message: str) -> tuple[str, str]:
        """The tree and the message of a trial commit in the sandbox. The real one is made outside, to be signed."""
        if not self.user.has_hook(*HOOKS):
            return tree, message
        try:
            self.set_up(parent, tree)  # a hook may need a package that the work adds
        except SetUpFailed as error:
            raise CommitRefused(error.problem) from None
        for _ in range(3):
            self.reset_to(parent, tree)
            done, hooked_message, added = self._trial_commit(tree, message)
            if edited := self._edited(tree):
                tree = self.repo.with_files(tree, edited)
            elif done.code:
                raise self._refusal(parent, tree, done)
            else:
                return self.top.with_files(tree, [path for path in added if not self._is_private(path)]), hooked_message
        raise CommitRefused("The repository's commit hook changes the files every time it runs.")

    def _edited(self, tree: str) -> list[str]:
        return [path for path, how in self.repo.changes(tree, self.snapshot()).items() if how != "A"]

    def _trial_commit(self, tree: str, message: str) -> tuple[Completed, str, list[str]]:
        """How it ended, its message, and the files that a hook added."""
        git = shlex.join(["git", *NO_HOUSEKEEPING, "-c", "i18n.commitEncoding=UTF-8"])
        commit = f"{git} commit -q --allow-empty --cleanup=whitespace -F-"
        stored = f"{git} log -1 -z --no-show-signature --encoding=UTF-8 --format=%B"
        added = f"git diff-tree -r -z --name-only --no-renames --diff-filter=A {self.repo.tree(tree)} HEAD"
        with span("hooks"), self.hook_shell(self.branch) as shell:
            script = f'{commit} && {{ {stored}; {added}; }} >"$TMPDIR/commit"'
            done = shell.run(script, HOOK_TIMEOUT, stdin=message)
            hooked_message, *paths = _result(shell, done).removesuffix("\0").split("\0")
        return done, hooked_message, paths

    def _is_private(self, path: str) -> bool:
        """A hook that runs `git add` can stage the copies of the user's own files."""
        return path in (*self.record.seeded, *self.record.unwatched) or untracked.inside(path, self.record.whole)

    @contextmanager
    def hook_shell(self, branch: str = "") -> Iterator[Shell]:
        env = node_headers()
        if is_sandboxed(self.settings.sandbox):
            lend_pre_commit_store(store := cache_folder(self.user.root) / "pre-commit")
            env["PRE_COMMIT_HOME"] = str(store)
        sandbox = self._hook_sandbox
        with private_repository(self, branch), ServiceShell(self.root, self.settings, env, sandbox) as shell:
            yield shell

    @cached_property
    def _hook_sandbox(self) -> Sandbox:
        """It reaches the hooks' downloads and the registries, but has none of the user's logins."""
        sandbox, downloads = self.settings.sandbox, hook_hosts(self.top, self.users_commit)
        hosts = (*self.for_installs(LANGUAGES if downloads else frozenset()).hosts, *downloads)
        readable = (*sandbox.readable, str(pre_commit_store()), str(self.repo.hooks_folder()))
        return sandbox._replace(hosts=hosts, readable=readable, proving=True)

    def _refusal(self, parent: str, tree: str, done: Completed) -> PawlError:
        self.repo.commit_tree(tree, parent, "A trial")  # raises if git cannot commit even without hooks
        if NO_SPACE.search(done.output) or done.output.startswith("fatal: "):
            return PawlError(f"git could not commit:\n{clip(done.output.strip(), 3000)}", "Mend that, and run again.")
        return CommitRefused(f"The repository's commit hook refused the commit:\n{done.output.strip()}")


def _result(shell: Shell, done: Completed) -> str:
    """What a script that succeeded has left in $TMPDIR/commit."""
    return "" if done.code or (file := shell.tmp / "commit").is_symlink() else os.fsdecode(file.read_bytes())
