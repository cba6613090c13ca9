"""Running git. Nothing here runs the repository's hooks, or starts its housekeeping."""

import os
import re
import shlex
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import decode, some
from pawl.workspace.git_command import INHERITED, OPTIONS
from pawl.workspace.places import common_dir, git_dir, top_of
from pawl.workspace.untracked import inside

OWN_INDEX = ("-c", "core.splitIndex=false")  # Pawl's own indexes are copied and thrown away, so each must be one file
LOCKED = re.compile(r"Unable to create '.*\.lock': File exists")
OBJECT_ID = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})\^?")  # or the parent of one
LOCK_PATIENCE = 15  # seconds for another program to finish with one of git's locks
OUR_IDENTITY = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Pawl"), ("EMAIL", "pawl@localhost"))
}


class GitError(PawlError):
    """`said` is git's own message."""

    def __init__(self, arguments: Collection[str], said: str) -> None:
        command = shlex.join([word for word in arguments if re.fullmatch(r"[a-z][a-z-]*", word)][:1])
        super().__init__(f"`git {command}` failed: {said}", "Mend that and run the same command again.")
        self.said = said


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def run_git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] = {},
    timeout: float | None = None,
    patience: float = LOCK_PATIENCE,
) -> bytes:
    """What git printed, or a GitError."""
    try:
        from git import Git
    except ImportError:
        raise PawlError("git is not installed, or not on PATH.", "Install git.") from None
    unset = [word for name in INHERITED if name in os.environ and name not in env for word in ("-u", name)]
    options = (*OPTIONS, *OWN_INDEX) if "GIT_INDEX_FILE" in env else OPTIONS
    deadline = time.monotonic() + patience
    while True:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            code, output, errors = Git(folder).execute(
                [*(["env", *unset] if unset else []), "git", *options, *arguments],
                istream=source,
                env={"GIT_TERMINAL_PROMPT": "0", **env},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                kill_after_timeout=timeout,
                start_new_session=True,  # so that Ctrl-C cannot stop git halfway through the user's files
            )
        if not code:
            return bytes(output)
        if not LOCKED.search(errors) or time.monotonic() >= deadline:
            raise GitError(arguments, errors)
        time.sleep(0.1)


@lru_cache(maxsize=128)
def _run_git_once(folder: Path, env: tuple[tuple[str, str], ...], *arguments: str) -> bytes:
    """For a question whose answer cannot change. A failure is not remembered."""
    return run_git(folder, *arguments, env=dict(env))


class Repo:
    """A work tree and its repository. `env` can name another index, or the git directory.

    `root` may be a subfolder. git runs there, and paths are relative to it: a file outside it begins with `../`.
    Trees and commits are always whole.
    """

    def __init__(self, root: Path, env: Mapping[str, str] = {}) -> None:
        folder = Path(env["GIT_DIR"]) if "GIT_DIR" in env else git_dir(root)
        if not folder:
            raise PawlError(f"{root} is not in a git repository.", "Run `pawl init` to set one up.")
        self.root, self.git_dir, self.env = root, folder, env
        self.common_dir = common_dir(folder)
        top = Path(env["GIT_WORK_TREE"]) if "GIT_WORK_TREE" in env else top_of(root)
        self.top: Repo = self if top == root else Repo(top, env)  # the same work tree, seen from its top
        self.prefix = "".join(f"{part}/" for part in root.relative_to(top).parts)

    def relative(self, path: str) -> str:
        """A path from the top, as one from `root`."""
        if path.startswith(self.prefix) and path != self.prefix:
            return path.removeprefix(self.prefix)
        return os.path.relpath(f"/{path}", f"/{self.prefix}") + ("/" if path.endswith("/") else "")

    def from_top(self, path: str) -> str:
        return os.path.normpath(self.prefix + path)

    def git(self, *arguments: str, stdin: str = "", env: Mapping[str, str] = {}, check: bool = True) -> str:
        """What git printed. With `check` off, a failure is the empty string."""
        return os.fsdecode(self.raw(*arguments, stdin=os.fsencode(stdin), env=env, check=check)).removesuffix("\n")

    def raw(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}, check: bool = True) -> bytes:
        try:
            return run_git(self.root, *arguments, stdin=stdin, env={**self.env, **env})
        except GitError:
            if check:
                raise
            return b""

    def paths(self, command: str, *arguments: str) -> list[str]:
        return _fields(self.raw(command, "-z", *arguments))

    def read_objects(self, revisions: Collection[str], *arguments: str) -> bytes:
        """What git printed, at the top, for a command that reads only `revisions`. It is remembered if they are ids."""
        if all(map(OBJECT_ID.fullmatch, revisions)):
            return _run_git_once(self.top.root, tuple(self.env.items()), *arguments)
        return self.top.raw(*arguments)

    def resolve(self, revision: str) -> str:
        """The object's hash, or the empty string if there is none."""
        return self.git("rev-parse", "--quiet", "--verify", revision, check=False)

    def tree(self, revision: str) -> str:
        """A commit's tree. The empty string stands for a branch with no commit yet."""
        if not revision:
            return self.git("mktree")
        return self.read_objects([revision], "rev-parse", f"{revision}^{{tree}}").decode().strip()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return older in ("", newer) or not self.git("rev-list", "-1", older, f"^{newer}")

    def branch(self) -> str:
        """The full ref, or the empty string on a detached HEAD."""
        return self.git("symbolic-ref", "--quiet", "HEAD", check=False)

    def status(self) -> tuple[list[str], list[str]]:
        """The paths with uncommitted changes, and the ignored ones. An ignored folder ends in a slash."""
        entries = self.paths("status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching")
        changed = [self.relative(entry[3:]) for entry in entries if entry[0] != "!"]
        ignored = [entry[3:] for entry in entries if entry[0] == "!"]
        if any(entry.endswith("/") and self.prefix.startswith(entry) for entry in ignored):  # `root` itself is
            ignored += [self.prefix + name for name in os.listdir(self.root)]
        return list(dict.fromkeys(changed)), [self.relative(entry) for entry in ignored]

    def ignored(self) -> list[str]:
        """Unlike `status`, this also names a folder that a .gitignore inside it ignores."""
        return self.paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")

    def unwatched(self) -> list[str]:
        """Tracked files that are there, but whose changes git has been told not to see."""
        marked = [entry[2:] for entry in self.paths("ls-files", "-v") if entry[0] == "S" or entry[0].islower()]
        return [path for path in marked if (self.root / path).is_file()]

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each path that differs between two trees, with A, M, D or T for how."""
        fields = _fields(
            self.read_objects([old, new], "diff-tree", "-z", "-r", "--name-status", "--no-renames", old, new)
        )
        return dict(zip(map(self.relative, fields[1::2]), fields[::2], strict=True))

    def entries(self, tree: str) -> dict[str, str]:
        """Each file of a tree, with its mode, type and hash."""
        lines = (line.partition("\t") for line in _fields(self.read_objects([tree], "ls-tree", "-z", "-r", tree)))
        entries = {path: entry for entry, _, path in lines}
        return {self.relative(path): entry for path, entry in entries.items()} if self.prefix else entries

    def content(self, tree: str, path: str) -> bytes:
        """Empty if the tree has no such file."""
        try:
            return self.read_objects([tree], "cat-file", "blob", f"{tree}:{self.from_top(path)}")
        except GitError:
            return b""

    def text(self, tree: str, path: str) -> str:
        """The content, in whatever encoding the file has."""
        return decode(self.content(tree, path))[0]

    def hooks_folder(self) -> Path:
        configured = self.git("config", "--type=path", "--get-all", "core.hooksPath").splitlines()[:-1]  # less our own
        return self.top.root / configured[-1] if configured else self.common_dir / "hooks"

    def has_hook(self, *names: str) -> bool:
        configured = self.git("config", "--get-regexp", r"^hook\..*\.event$", check=False).split()
        folder = self.hooks_folder()
        return any(name in configured or os.access(folder / name, os.X_OK) for name in names)

    def submodules(self) -> dict[str, str]:
        """The commit of each, by path."""
        if not (self.top.root / ".gitmodules").exists():
            return {}
        staged = (line.partition("\t") for line in self.paths("ls-files", "--stage"))
        return {path: entry.split()[1] for entry, _, path in staged if entry.startswith("160000")}

    def stage(self, paths: Collection[str]) -> str:
        """Put these paths in the index as they are on disk, and return the index's tree."""
        gone = {path for path in paths if not _is_storable(self.root, path)}
        # Sorted, because a file that has become a folder must leave before the folder's files arrive.
        for how, group in (("--force-remove", gone), ("--remove", set(paths) - gone)):
            if group:
                self.git("update-index", "--add", "--replace", how, "-z", "--stdin", stdin="\0".join(sorted(group)))
        return self.git("write-tree")

    def with_files(self, tree: str, paths: Collection[str]) -> str:
        """`tree`, with these paths as they are on disk."""
        with self._indexed(tree) as index:
            return self._checked(tree, index.stage(paths), paths)

    def with_paths(self, tree: str, source: str, paths: Collection[str]) -> str:
        """`tree`, with these paths as they are in the tree `source`."""
        entries, absent = self.entries(source), f"0 {'0' * len(self.tree(tree))}"
        return self._with_entries(tree, {path: entries.get(path, absent) for path in paths})

    def with_content(self, tree: str, path: str, data: bytes) -> str:
        if self.content(tree, path) == data:
            return self.tree(tree)
        mode = self.git("ls-tree", tree, "--", path)[:6] or "100644"
        blob = self.raw("hash-object", "-w", "--stdin", stdin=data).decode().strip()
        return self._with_entries(tree, {path: f"{mode} {blob}"})

    def with_change(self, tree: str, old: str, new: str) -> str:
        """`tree`, with the change from the tree `old` to `new` merged in, or a Conflict."""
        if not (paths := self.changes(old, new).keys() & self.changes(tree, new).keys()):
            return self.tree(tree)
        new = self.with_paths(old, new, paths)  # git refuses to add or delete a file a second time
        patch = self.top.raw("diff-tree", "--patch", "--binary", "--full-index", "--find-renames", old, new)
        with self._indexed(tree) as index:
            try:
                index.top.raw("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            except GitError as error:
                unmerged = [
                    self.relative(line.partition("\t")[2]) for line in index.top.paths("ls-files", "--unmerged")
                ]
                named = {path for path in paths if self.from_top(path) in error.said}
                raise Conflict(sorted(set(unmerged) or named or paths)) from None
            return self._checked(tree, index.git("write-tree"), paths)

    def merge_text(self, ours: bytes, base: bytes, theirs: bytes) -> bytes:
        """Where the two sides conflict, the lines of both are kept."""
        with tempfile.TemporaryDirectory(prefix="pawl-merge-") as folder:
            files = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for file, data in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(data)
            return self.raw("merge-file", "--stdout", "--union", *map(str, files))

    def store(self, tree: str, parent: str, message: str, others: Iterable[str] = ()) -> str:
        """A commit for Pawl's own use. It needs no identity and no signing key. `others` are further parents."""
        parents = [word for each in (parent, *others) if each for word in ("-p", each)]
        return self.git("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message, env=OUR_IDENTITY)

    def commit_tree(
        self, tree: str, parent: str, message: str, author: Mapping[str, str] = {}, others: Iterable[str] = ()
    ) -> str:
        """A commit of the user's, signed if they sign theirs."""
        signs = self.git("config", "--bool", "commit.gpgsign", check=False) == "true"
        options = [
            *(["--gpg-sign"] if signs else []),
            *(word for each in (parent, *others) if each for word in ("-p", each)),
        ]
        try:
            return self.git("commit-tree", *options, tree, stdin=message.strip() + "\n", env=author)
        except GitError as error:
            if not signs:
                raise
            fix = "Unlock your signing key, or turn commit.gpgsign off for this repository."
            raise PawlError(f"git could not sign the commit: {error.said}", fix) from None

    def _with_entries(self, tree: str, entries: Mapping[str, str]) -> str:
        with self._indexed(tree) as index:
            lines = "".join(f"{entry}\t{self.from_top(path)}\0" for path, entry in sorted(entries.items()))
            index.top.git("update-index", "-z", "--index-info", stdin=lines)
            return self._checked(tree, index.git("write-tree"), entries)

    def _checked(self, old: str, new: str, paths: Collection[str]) -> str:
        """`new`, if it differs from `old` only at `paths`. Pawl commits such trees with no test of what they hold."""
        meant = {self.from_top(path) for path in paths}
        above = {str(folder) for path in meant for folder in Path(path).parents}  # a file may give way to a folder
        changed = self.top.changes(old or self.tree(""), new)
        if others := [path for path in changed if path not in above and not inside(path, meant)]:
            problem = f"git made a tree that also changes {some(others)}, so nothing was committed."
            raise PawlError(problem, "Check the repository with `git fsck`, and its settings for the index.")
        return new

    @contextmanager
    def _indexed(self, tree: str) -> Iterator["Repo"]:
        """This repository with a temporary index, which holds `tree`."""
        with tempfile.TemporaryDirectory(prefix="pawl-index-") as folder:
            index = Repo(self.root, {**self.env, "GIT_INDEX_FILE": f"{folder}/index"})
            index.git("read-tree", tree or "--empty")
            yield index


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _is_storable(root: Path, path: str) -> bool:
    """git stores no pipe or socket, and nothing that lies behind a link."""
    file = root / path
    behind_link = any((root / folder).is_symlink() for folder in Path(path).parents)
    return not behind_link and (file.is_symlink() or file.is_file() or file.is_dir())
