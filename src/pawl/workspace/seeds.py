"""The user's ignored files, such as .env and local data: which of them a checkout gets, and how."""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pawl.core.text import read_text
from pawl.workspace import globs, untracked
from pawl.workspace.git import Repo
from pawl.workspace.read_rules import ReadRules
from pawl.workspace.untracked import inside, is_cache, is_installed, is_large, relocate, walk

INCLUDE = ".worktreeinclude"
ALWAYS_IGNORED = (".venv", "node_modules")
BOUND_TO_ITS_PLACE = (".git", "CMakeCache.txt")  # a copy of a folder with one of these would act on the original
BUILD_OUTPUT = ("build", "dist", "out", "target", "coverage", ".cache", ".gradle", ".next", ".nuxt", ".turbo")
NAMES_ITS_FOLDER = ("bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/_*editable*.py", ".bin/*")


@dataclass
class Seeds:
    """Each path is relative to `origin`, the top of the user's tree."""

    origin: Path
    copied: list[str] = field(default_factory=list)  # every file and folder
    unwatched: list[str] = field(default_factory=list)  # tracked, with local changes that git is told not to see
    installed: list[str] = field(default_factory=list)  # copied only where init.sh does not make them
    lent: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between runs if one of them has changed, since that can change which tests pass."""
        files = [path for path in (*self.copied, *self.unwatched) if not (self.origin / path).is_dir()]
        stamps = [(path, _modified(self.origin / path)) for path in (*files, *self.lent)]
        return hashlib.sha256(repr(stamps).encode(errors="replace")).hexdigest()

    def plant(self, root: Path) -> None:
        for path in (*self.copied, *self.unwatched):
            with suppress(FileNotFoundError):  # the user has deleted it since
                untracked.copy(self.origin / path, root, path)
            if (root / path).is_symlink():
                self._mend_link(root, path)
            elif Path(path).name.startswith(".env"):
                self._mend_paths(root, root / path)

    def installed_stamp(self, path: str) -> int:
        """Changes when a package is added to that folder of the user's, or removed from it."""
        folder = self.origin / path
        return max(map(_modified, [folder, *folder.glob("lib/*/site-packages")]))

    def copy_installed(self, root: Path, path: str) -> None:
        """A virtual environment's scripts and editable installs hold absolute paths, which must follow it."""
        untracked.delete(root / path)
        if not (self.origin / path).is_dir():
            return untracked.copy(self.origin / path, root, path)
        shutil.copytree(self.origin / path, root / path, symlinks=True)
        for file in [file for pattern in NAMES_ITS_FOLDER for file in (root / path).glob(pattern)]:
            self._mend_paths(root, file)
        for link in [link for pattern in ("*", "@*/*") for link in (root / path).glob(pattern) if link.is_symlink()]:
            self._mend_link(root, str(link.relative_to(root)))
        return None

    def _mend_link(self, root: Path, path: str) -> None:
        """A write through the link must not reach the user's file."""
        real = Path(os.path.realpath(self.origin / path))
        (root / path).unlink()
        if real.is_relative_to(self.origin):
            (root / path).symlink_to(root / real.relative_to(self.origin))
        elif real.is_file():
            shutil.copy2(real, root / path)
        else:
            (root / path).symlink_to(real)

    def _mend_paths(self, root: Path, file: Path) -> None:
        if file.is_file() and not file.is_symlink() and b"\0" not in (data := file.read_bytes()):
            mended = os.fsencode(relocate(os.fsdecode(data), self.origin, root))
            if mended != data:
                mode = file.stat().st_mode
                file.unlink()  # it may be read-only
                file.write_bytes(mended)
                file.chmod(mode)


def find_seeds(repo: Repo, can_lend: bool, withheld: Collection[str] = ()) -> Seeds:
    """By default every ignored file but caches. A .worktreeinclude names the ones to copy, whatever their size.

    What is `withheld` is neither copied nor lent. Nor is what a `Read` rule denies, unless .worktreeinclude names it.
    """
    root, wanted, hidden = repo.top.root, _wanted(repo), set(map(repo.from_top, withheld))
    seeds = Seeds(root, unwatched=repo.top.unwatched())
    entries = _entries(repo)
    denied = _denied(root, ReadRules(repo.root), entries) if wanted is None else []
    hidden.update(denied)
    for entry in entries:
        if any(os.path.lexists(root / entry / name) for name in BOUND_TO_ITS_PLACE):
            seeds.left_out.append(entry)
        elif wanted is None and is_large(root, entry):
            is_withheld = inside(entry, hidden) or any(inside(path, [entry]) for path in hidden)
            if can_lend and Path(entry).name not in BUILD_OUTPUT and not is_withheld:
                seeds.lent.append(entry)
            else:
                seeds.left_out.append(entry)
        else:
            _add(seeds, entry, wanted)
    seeds.copied = [path for path in seeds.copied if not inside(path, hidden)]
    seeds.left_out += [path for path in denied if not inside(path, seeds.left_out)]
    return seeds


def _denied(root: Path, rules: ReadRules, entries: list[str]) -> list[str]:
    """The outermost paths that a rule denies. Installed folders come along all the same, since nothing runs without."""
    found: dict[str, None] = {}
    for path in (path for entry in entries if rules.globs for path in walk(root, entry)):
        if not inside(path, found) and not is_installed(root / path) and rules.deny(root / path):
            found[path] = None
    return list(found)


def _wanted(repo: Repo) -> Callable[[str], bool] | None:
    """What the .worktreeinclude in the kit's folder, or else the one at the top, says of a path from the top."""
    if not (owner := next((each for each in (repo, repo.top) if (each.root / INCLUDE).is_file()), None)):
        return None
    lines = read_text(owner.root / INCLUDE, 1_000_000).splitlines()
    return lambda path: globs.matches(lines, owner.relative(path))


def _add(seeds: Seeds, entry: str, wanted: Callable[[str], bool] | None) -> None:
    found = 0
    for path in walk(seeds.origin, entry):
        file = seeds.origin / path
        if is_cache(file) or ".git" in file.relative_to(seeds.origin).parts:
            continue
        if file.is_symlink() and file.parent.match(".pawl/schemas"):  # for editors; a linter would check a copy
            continue
        if is_installed(file):
            seeds.installed.append(path)
        elif not os.access(file, os.R_OK) and not file.is_symlink():
            seeds.left_out.append(path)
        elif wanted is None or wanted(f"{path}/" if file.is_dir() else path):
            seeds.copied.append(path)
        else:
            continue
        found += 1
    if not found and not is_cache(seeds.origin / entry):
        seeds.left_out.append(entry)


def find_plain_seeds(root: Path, can_lend: bool, own: Path) -> Seeds:
    """Outside a repository every file counts as ignored. The home's dot-files and Pawl's `own` folder stay out."""
    seeds, home = Seeds(root), Path.home().resolve()
    for name in sorted(os.listdir(root)):
        if any(each.is_relative_to(root / name) for each in (home, own)) or (root == home and name.startswith(".")):
            continue
        if is_large(root, name):
            (seeds.lent if can_lend else seeds.left_out).append(name)
        else:
            _add(seeds, name, None)
    denied = _denied(root, ReadRules(root), [*(path for path in seeds.copied if "/" not in path), *seeds.lent])
    seeds.copied = [path for path in seeds.copied if not inside(path, denied)]
    seeds.lent = [entry for entry in seeds.lent if not any(inside(path, [entry]) for path in denied)]
    seeds.left_out += denied
    return seeds


def _entries(repo: Repo) -> list[str]:
    """The outermost ignored files and folders, and installed ones that the user has not thought to ignore."""
    others = {entry.rstrip("/") for entry in repo.top.paths("ls-files", "--others", "--directory")}
    found = {entry.rstrip("/") for entry in repo.top.ignored()} | others & set(map(repo.from_top, ALWAYS_IGNORED))
    outermost = sorted(entry for entry in found if not inside(os.path.dirname(entry), found))
    return [entry for entry in outermost if not _is_installed_for_another(repo, repo.top.root / entry)]


def _is_installed_for_another(repo: Repo, path: Path) -> bool:
    """A kit in a subfolder needs what is installed in that folder and above it, and not what is beside it."""
    return is_installed(path) and not path.is_relative_to(repo.root) and path.parent not in repo.root.parents


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
