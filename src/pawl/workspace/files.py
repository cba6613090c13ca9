"""The workspace's files as tools see them: nothing outside it, and errors that a model can act on."""

import difflib
import errno
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from pawl.core.errors import PawlError, ToolError, fault
from pawl.core.text import decode, write_atomic
from pawl.workspace import globs
from pawl.workspace.git import Repo
from pawl.workspace.read_rules import ReadRules

MAX_FILE = 10_000_000  # bytes
MAX_WALKED = 50_000  # files, where git does not list them
NOT_WALKED = {".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", ".cache"}


class Files:
    """Each of `scopes` is a list of globs, and a file that is written must match one of each.

    `origin` is the top of the user's tree, where `root` is in a checkout.
    """

    def __init__(self, root: Path, scopes: Sequence[Sequence[str]] = (), origin: Path | None = None) -> None:
        self.root, self.scopes, self._origin = root.resolve(), scopes, origin

    @cached_property
    def _rules(self) -> ReadRules:
        return ReadRules(self.root, self._origin)

    def is_denied(self, path: str | Path) -> bool:
        """Whether a `Read` deny rule in Claude Code's settings names `path`, or the file that it leads to."""
        forms = (os.path.normpath, os.path.realpath) if self._rules.globs else ()
        return any(self._rules.deny(Path(form(self.root / path))) for form in forms)

    def resolve(self, path: str | Path) -> Path:
        """Where `path` really is, symlinks followed."""
        try:
            real = Path(os.path.realpath(self.root / path))
        except ValueError:
            raise ToolError(f"{path!r} is not a valid path. Use list_files to find the one you want.") from None
        if not real.is_relative_to(self.root):
            raise ToolError(f"{path} leads outside the workspace. Use a path inside it, relative to its root.")
        if any(part.lower() == ".git" for part in real.relative_to(self.root).parts):  # macOS ignores case
            raise ToolError(f"{path} belongs to git. Use `git log`, `git show` or `git diff` to read history.")
        return real

    def relative(self, path: str | Path) -> str:
        return self.resolve(path).relative_to(self.root).as_posix()

    def read(self, path: str | Path) -> bytes:
        real = self.resolve(path)
        if self.is_denied(path):
            raise ToolError(f"The user's settings deny reading {path}. Do without it, or stop and say why.")
        try:
            size = real.stat().st_size
            _require_ordinary(real, path)
            if size > MAX_FILE:
                raise ToolError(f"{path} is {size:,} bytes; the limit is {MAX_FILE:,}. Use grep, or `head` in bash.")
            return real.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise ToolError(f"{path} does not exist. {self.suggest(self.relative(path))}") from None
        except OSError as error:
            raise ToolError(f"Cannot read {path}: {error.strerror}. Check the path with list_files.") from None

    def read_text(self, path: str | Path) -> tuple[str, str]:
        """The text and its encoding. `text.encode(encoding)` gives back the very same bytes."""
        return decode(self.read(path))

    def write(self, path: str | Path, data: bytes) -> None:
        real = self.resolve(path)
        for scope in self.scopes:
            if not globs.matches(scope, self.relative(path)):
                raise ToolError(f"{path} is not yours to change. You may write only to: {', '.join(scope)}.")
        try:
            if os.path.lexists(real):
                _require_ordinary(real, path)
            write_atomic(real, data)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise fault(error) from None
            raise ToolError(f"Cannot write {path}: {error.strerror}. Check the folders above it.") from None

    def suggest(self, name: str) -> str:
        """A sentence on what a path that does not exist may have meant."""
        near = self.namesakes(name)[:3] or difflib.get_close_matches(name, self.list()[:5000], cutoff=0.7)
        return f"Did you mean {' or '.join(near)}?" if near else "Use list_files or grep to find it."

    def namesakes(self, name: str) -> Sequence[str]:
        """Where `name` does not exist, the files that are called the same in other folders."""
        names = [] if os.path.lexists(self.root / name) else self.list()
        return [other for other in names if os.path.basename(other).lower() == os.path.basename(name).lower()]

    def _walk(self, top: Path) -> Iterator[str]:
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(set(folders) - NOT_WALKED)
            yield from (os.path.relpath(f"{folder}/{name}", self.root) for name in names if name != ".git")

    def list(self) -> list[str]:
        """Every file that git tracks or would offer to track, sorted and relative to the root."""
        try:
            listed = Repo(self.root).paths("ls-files", "--cached", "--others", "--exclude-standard")
        except PawlError:
            return sorted(islice(self._walk(self.root), MAX_WALKED))
        found = set()
        for name in listed:
            full = f"{self.root}/{name}"
            if os.path.islink(full) or os.path.isfile(full):
                found.add(name)
            else:  # a submodule or a nested repository; a deleted file has nothing to walk
                found.update(islice(self._walk(Path(full)), MAX_WALKED))
        return sorted(found)


def _require_ordinary(real: Path, shown: str | Path) -> None:
    if real.is_dir():
        raise ToolError(f"{shown} is a folder. Use list_files to see what is in it.")
    if not real.is_file():
        raise ToolError(f"{shown} is not an ordinary file (a pipe, socket, device or link loop). Leave it alone.")
