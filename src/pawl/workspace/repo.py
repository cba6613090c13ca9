"""The git repository, through plumbing that runs none of its hooks. Only `commit` runs them."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace.places import git_dir
from pawl.workspace.shell import Shell

QUIET = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
SESSION_MARK = {"GIT_REFLOG_ACTION": "pawl session"}  # tells a session's commits from the user's after a crash
SIGNING_FAILED = re.compile(r"failed to sign|failed to write commit object|signingkey", re.IGNORECASE)
COMMIT_TIMEOUT = 1800
OUR_IDENTITY = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Pawl"), ("EMAIL", "pawl@localhost"))
}


class CommitRefused(PawlError):
    """A commit hook said no. Whoever made the change can mend it."""


class Repo:
    def __init__(self, root: Path) -> None:
        try:
            from git import Git
        except ImportError:
            raise PawlError("git is not installed, or not on PATH.", "Install git.") from None
        if not (folder := git_dir(root)):
            raise PawlError(f"{root} is not in a git repository.", "Run `pawl init` to set one up.")
        self.root, self.git_dir, self._git = root, folder, Git(root)

    def git(self, *arguments: str, stdin: str | None = None, env: Mapping[str, str] = {}, check: bool = True) -> str:
        """What git printed. With `check` off, a failure is the empty string."""
        return os.fsdecode(self.raw(*arguments, stdin=stdin, env=env, check=check)).removesuffix("\n")

    def raw(self, *arguments: str, stdin: str | None = None, env: Mapping[str, str] = {}, check: bool = True) -> bytes:
        with tempfile.TemporaryFile() as source:
            source.write(os.fsencode(stdin or ""))
            source.seek(0)
            code, output, errors = self._git.execute(
                ["git", *QUIET, *arguments],
                istream=source,
                env=dict(env),
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        if code and check:
            raise PawlError(
                f"`git {shlex.join(arguments[:2])}` failed: {errors}", "Mend that and run the same command again."
            )
        return b"" if code else bytes(output)

    def paths(self, command: str, *arguments: str, env: Mapping[str, str] = {}) -> list[str]:
        return self.git(command, "-z", *arguments, env=env).split("\0")[:-1]

    def resolve(self, revision: str) -> str:
        """The object's hash, or the empty string if there is none."""
        return self.git("rev-parse", "--quiet", "--verify", revision, check=False)

    def branch(self) -> str:
        """The full ref, or the empty string on a detached HEAD."""
        return self.git("symbolic-ref", "--quiet", "HEAD", check=False)

    def status(self) -> tuple[list[str], list[str]]:
        """The paths with uncommitted changes, and the ignored ones. An ignored folder ends in a slash."""
        entries = self.paths("status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching")
        return [e[3:] for e in entries if e[0] != "!"], [e[3:] for e in entries if e[0] == "!"]

    def unwatched(self) -> list[str]:
        """Tracked files whose changes git has been told not to see."""
        return [entry[2:] for entry in self.paths("ls-files", "-v") if entry[0] == "S" or entry[0].islower()]

    def watch(self, paths: Collection[str]) -> None:
        for option in ("--no-skip-worktree", "--no-assume-unchanged") if paths else ():
            self.git("update-index", option, "-z", "--stdin", stdin="\0".join(paths))

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each path that differs between two trees, with A, M, D or T for how."""
        fields = self.paths("diff-tree", "-r", "--name-status", "--no-renames", old, new)
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def content(self, tree: str, path: str) -> bytes:
        """Empty if the tree has no such file."""
        return self.raw("cat-file", "blob", f"{tree}:{path}", check=False)

    def submodules(self) -> list[str]:
        if not (self.root / ".gitmodules").exists():
            return []
        return [entry.partition("\t")[2] for entry in self.paths("ls-files", "--stage") if entry.startswith("160000")]

    def reset_submodules(self) -> list[str]:
        """Undo and name changes inside submodules. Each is kept in that submodule's own stash."""
        submodules = self.submodules()
        changed = [path for path in self.status()[0] if path in submodules] if submodules else []
        for path in changed:
            self.git("-C", path, "stash", "push", "--include-untracked", "--message=pawl", env=OUR_IDENTITY)
            self.git("submodule", "update", "--no-fetch", "--", path, check=False)
        return changed

    def store(self, ref: str, tree: str, parent: str, message: str) -> str:
        """Keep a tree under a ref, outside the history. Works with no identity and no signing key."""
        commit = self.git("commit-tree", "--no-gpg-sign", "-p", parent, tree, stdin=message, env=OUR_IDENTITY)
        self.git("update-ref", ref, commit)
        return ref

    def apply(self, ref: str) -> bool:
        """Repeat a stored commit's change in the work tree: all of it or, where it no longer fits, none."""
        try:
            patch = self.git("diff-tree", "--patch", "--binary", f"{ref}^", ref) + "\n"
            self.git("apply", "--whitespace=nowarn", stdin=patch)
        except PawlError:
            return False
        return True

    def merge(self, ref: str) -> list[str]:
        """Repeat a stored commit's change in a clean tree, uncommitted. Returns the files with conflict markers."""
        self.git("reset", "--quiet")
        try:
            self.git("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", ref)
        except PawlError:
            if not (conflicts := self.paths("diff", "--name-only", "--diff-filter=U")):
                raise
            return conflicts
        finally:
            self.git("reset", "--quiet")
        return []

    def commit(self, message: str, *options: str) -> str:
        """Commit the index as the user would, with their hooks and signature, but with no keys in the environment."""
        with Shell(self.root, Sandbox(env=("SSH_AUTH_SOCK", "GPG_AGENT_INFO")), SESSION_MARK) as shell:
            command = shlex.join(
                [shutil.which("git") or "git", "commit", "--quiet", "--cleanup=whitespace", "--file=-", *options]
            )
            done = shell.run(command, COMMIT_TIMEOUT, stdin=message)
        if done.code and SIGNING_FAILED.search(done.output):
            problem = f"git could not sign or write the commit:\n{done.output.strip()}"
            raise PawlError(problem, "Unlock your signing key, or turn commit.gpgsign off for this repository.")
        if done.code:
            raise CommitRefused(f"The repository's commit hook refused the commit:\n{done.output.strip()}")
        return self.resolve("HEAD")
