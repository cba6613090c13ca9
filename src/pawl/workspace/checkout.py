"""A checkout of Pawl's own: a prepared tree that commits as the user would, with their hooks."""

import hashlib
import os
import re
import shlex
import shutil

from pawl.core.errors import PawlError
from pawl.core.text import clip
from pawl.workspace import untracked
from pawl.workspace.git import NO_HOUSEKEEPING
from pawl.workspace.init_sh import SetUpFailed
from pawl.workspace.prepared import PreparedTree
from pawl.workspace.shell import Completed

__all__ = ["Checkout", "CommitRefused", "SetUpFailed"]

HOOK_TIMEOUT = 1800  # seconds
SIGNING_AGENTS = ("SSH_AUTH_SOCK", "GPG_AGENT_INFO")
NOT_THE_WORK = re.compile(r"No space left on device|Disk quota exceeded|: (command )?not found$", re.MULTILINE)


class CommitRefused(PawlError):
    """A commit hook said no. Whoever made the change can mend it."""


class Checkout(PreparedTree):
    def commit(self, parent: str, tree: str, message: str) -> str:
        """Commit `tree` as the user would, with their hooks. A hook may reformat it, and the commit has the result."""
        if os.access(self.repo.hooks_folder() / "pre-commit", os.X_OK):  # it may need a package that the work adds
            try:
                self.set_up(parent, tree)
            except SetUpFailed as error:
                raise CommitRefused(error.problem) from None
        for _ in range(3):
            self.show(parent, tree)
            done, commit = self._commit_with_hooks(parent, message)
            edited = [path for path, how in self.repo.changes(tree, self.snapshot()).items() if how != "A"]
            if edited:
                tree = self.repo.with_files(tree, edited)
            elif done.code:
                raise self._refusal(parent, tree, done)
            else:
                commit = self._without_private_files(parent, tree, commit)
                self.show(commit)
                return commit
        raise CommitRefused("The repository's commit hook changes the files every time it runs.")

    def try_pre_commit(self) -> str:
        """What the pre-commit hook has against the tree that is shown. Empty if nothing."""
        hook = self.repo.hooks_folder() / "pre-commit"
        if not os.access(hook, os.X_OK):
            return ""
        shutil.copy2(self.folder / "index", self.repo.git_dir / "index")
        with self.open_shell() as shell:
            done = shell.run(shlex.quote(str(hook)), HOOK_TIMEOUT, cwd=str(self.top.root))
        return done.output if done.code and self.snapshot() == self.record.tree else ""

    def _commit_with_hooks(self, parent: str, message: str) -> tuple[Completed, str]:
        """Through a shell, which keeps keys from the hooks, and on a branch, since many hooks ask for its name."""
        branch = f"refs/heads/pawl-commit-{hashlib.sha256(bytes(self.root)).hexdigest()[:8]}"
        options = ("--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
        command = shlex.join([shutil.which("git") or "git", *NO_HOUSEKEEPING, "commit", *options])
        shutil.copy2(self.folder / "index", self.repo.git_dir / "index")
        self.repo.git("update-ref", branch, parent)
        try:
            self.repo.git("symbolic-ref", "HEAD", branch)
            with self.open_shell(*SIGNING_AGENTS) as shell:
                return shell.run(command, HOOK_TIMEOUT, stdin=message), self.repo.resolve("HEAD")
        finally:
            self.repo.git("update-ref", "--no-deref", "HEAD", parent)
            self.repo.git("update-ref", "-d", branch)

    def _without_private_files(self, parent: str, tree: str, commit: str) -> str:
        """A hook that runs `git add` can stage the copies of the user's own files."""
        private, changed = {*self.record.seeded, *self.record.unwatched}, self.top.changes(tree, commit)
        if not (staged := [path for path in changed if path in private or untracked.inside(path, self.record.whole)]):
            return commit
        message = self.repo.git("log", "-1", "--format=%B", commit)
        return self.repo.commit_tree(self.top.with_paths(commit, tree, staged), parent, message)

    def _refusal(self, parent: str, tree: str, done: Completed) -> PawlError:
        self.repo.commit_tree(tree, parent, "A trial")  # raises if git cannot commit even without hooks
        if NOT_THE_WORK.search(done.output) or done.output.startswith("fatal: "):
            fix = "Mend that. Commit hooks run in Pawl's checkout, so init.sh must install what they need."
            return PawlError(f"git could not commit:\n{clip(done.output.strip(), 3000)}", fix)
        return CommitRefused(f"The repository's commit hook refused the commit:\n{done.output.strip()}")
