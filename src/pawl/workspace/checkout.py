"""A checkout of Pawl's own, made to behave like the user's tree: their ignored files, init.sh and commit hooks."""

import hashlib
import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.core.text import clip
from pawl.workspace import untracked
from pawl.workspace.git import NO_HOUSEKEEPING, Repo
from pawl.workspace.packages.managers import is_manifest
from pawl.workspace.seeds import Seeds
from pawl.workspace.shell import Completed, Shell
from pawl.workspace.worktree import Record, Worktree

HOOK_TIMEOUT = 1800  # seconds
SIGNING_AGENTS = ("SSH_AUTH_SOCK", "GPG_AGENT_INFO")
NOT_THE_WORK = re.compile(r"No space left on device|Disk quota exceeded|: (command )?not found$", re.MULTILINE)
# Run by the project's Python: where would it import from? Editable installs use a path entry or an import hook.
IMPORT_ROOTS = """
import json, os, sys
hooked = [p for m in list(sys.modules.values()) if m.__name__.startswith("__editable__") for p in m.MAPPING.values()]
hooked += [p.removesuffix("/__init__.py") for f in sys.meta_path for p in getattr(f, "_redirections", {}).values()]
print(json.dumps(sys.path + [os.path.dirname(p) for p in hooked]))
"""


class SetUpFailed(PawlError):
    """init.sh did not succeed."""


class CommitRefused(PawlError):
    """A commit hook said no. Whoever made the change can mend it."""


class Checkout(Worktree):
    """`settings` are the run's, with a sandbox that knows of this checkout."""

    def __init__(self, user: Repo, folder: Path, record: Record, settings: Settings, seeds: Seeds) -> None:
        super().__init__(user, folder, record)
        self.number, self.seeds = int(folder.name), seeds
        sandbox = settings.sandbox._replace(origin=user.top.root, variables={"PAWL_CHECKOUT": str(self.number)})
        self.settings = Settings(settings.values, sandbox)
        self._init_shell: Shell | None = None  # a server that init.sh starts lives as long as this
        self._planted = False

    def open_shell(self, *allowed: str) -> Shell:
        """A shell outside the sandbox, though still without keys."""
        sandbox = self.settings.sandbox
        return Shell(self.root, sandbox._replace(mode="off", env=(*sandbox.env, *allowed)))

    def close(self) -> None:
        if self._init_shell:
            self._init_shell.close()

    def set_up(self, head: str, tree: str = "") -> None:
        """Like `show`. It also runs init.sh: once a run, and again whenever a manifest differs from the last."""
        if not self._planted:
            self._forget_seeds()
        self.show(head, tree)
        manifests = self._manifests(self.record.tree)
        if self._planted and manifests == self.record.manifests:
            return
        if manifests != self.record.manifests and self.record.added_packages:  # pip never removes a package
            for path in self.record.whole:
                untracked.delete(self.top.root / path)
            self.record.added_packages = False
        self.record.manifests = ""
        if not self._planted:
            self.record.seeded, self.record.unwatched = self.seeds.copied, self.seeds.unwatched
            self.seeds.plant(self.top.root)
        self.write_record()
        self._run_init()
        self._complete()
        self.record.manifests, self._planted = manifests, True
        self.take_stock()
        self.undo_since(self.record.tree)  # what init.sh regenerates is no feature's work

    def note_packages(self) -> None:
        """The runner has installed packages for a session, so the installed folders now go with its manifests."""
        top, others = self.top.root, self.top.paths("ls-files", "--others", "--directory")
        found = [path for entry in others for path in untracked.walk(top, entry.rstrip("/"))]
        self.record.whole = sorted({*self.record.whole, *(p for p in found if untracked.is_installed(top / p))})
        self.record.manifests, self.record.added_packages = self._manifests(self.snapshot()), True
        self.write_record()

    def commit(self, parent: str, tree: str, message: str) -> str:
        """Commit `tree` as the user would, with their hooks. A hook may reformat it, and the commit has the result."""
        for _ in range(3):
            self.show(parent, tree)
            done, commit = self._commit_with_hooks(parent, message)
            edited = [path for path, how in self.repo.changes(tree, self.snapshot()).items() if how != "A"]
            if edited:
                tree = self.repo.with_files(tree, edited)
            elif done.code:
                raise self._refusal(parent, tree, done)
            else:
                self.show(commit := self._without_private_files(parent, tree, commit))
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

    def _manifests(self, tree: str) -> str:
        found = {path: entry for path, entry in self.repo.entries(tree).items() if is_manifest(path)}
        return hashlib.sha256(json.dumps(found).encode()).hexdigest()

    def _forget_seeds(self) -> None:
        """The last run's copies may be of files that the user has since changed or deleted."""
        for path in reversed([*self.record.seeded, *self.record.unwatched]):
            with suppress(OSError):  # a folder stays if init.sh has put files in it
                (os.rmdir if (self.pristine / path).is_dir() else os.unlink)(self.pristine / path)

    def _run_init(self) -> None:
        self.close()
        self._init_shell = self.open_shell()
        if (script := self.root / "init.sh").exists():
            command = "./init.sh" if os.access(script, os.X_OK) else "bash init.sh"
            if (done := self._init_shell.run(command, self.settings["test_timeout"])).code:
                how = "timed out" if done.timed_out else f"exited with {done.code}"
                fix = f"It ran in Pawl's checkout, {self.root}. Make it work in a fresh clone."
                raise SetUpFailed(f"init.sh {how}:\n{clip(done.output.strip(), 3000)}", fix)

    def _complete(self) -> None:
        """Bring what init.sh did not make from the user's tree."""
        for path in self.seeds.installed:
            stamp = self.seeds.installed_stamp(path)
            if not (self.top.root / path).exists() or self.record.copied.get(path, stamp) != stamp:
                self.seeds.copy_installed(self.top.root, path)
                self.record.copied[path] = stamp
        lent = tuple(path for path in self.seeds.lent if not (self.top.root / path).exists())
        variables = {"PAWL_CHECKOUT": str(self.number), **self._own_imports()}
        self.settings = Settings(self.settings.values, self.settings.sandbox._replace(lent=lent, variables=variables))

    def _own_imports(self) -> dict[str, str]:
        """An environment outside the project may have the user's tree installed. This checkout must come first."""
        assert self._init_shell
        found = self._init_shell.run(
            '"$(command -v python || command -v python3)" - 2>/dev/null', 60, stdin=IMPORT_ROOTS
        )
        if found.code:
            return {}
        roots = [Path(path).resolve() for path in json.loads(found.output.splitlines()[-1]) if path]
        origin = self.user.top.root
        own = [self.top.root / path.relative_to(origin) for path in roots if path.is_relative_to(origin)]
        folders = [str(path) for path in dict.fromkeys(own) if path.is_dir()]
        given = untracked.relocate(os.environ.get("PYTHONPATH", ""), origin, self.top.root)
        return {"PYTHONPATH": os.pathsep.join(filter(None, [*folders, given]))} if folders else {}
