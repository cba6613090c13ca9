"""Whether a project is compiled before its tests, from which files, and by which commands.

The build is `build` from agent.yaml. Without that it is the ecosystem's, and init.sh too if that was seen to compile.
"""

import csv
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pawl.core.settings import Settings
from pawl.workspace.init_sh import failure, init_command
from pawl.workspace.packages.detection import projects
from pawl.workspace.packages.workspace_build import workspace_builds
from pawl.workspace.shell import Completed
from pawl.workspace.untracked import delete, is_compiled, is_file_or_link, is_installed, walk
from pawl.workspace.worktree import Worktree, stamp

OUTPUT = re.compile(r"\.(so|pyd|dylib|a|o|node|wasm)$|_pb2\.py$|(^|/)(dist|lib|build|out)/.*\.[cm]?js$")
# What init.sh leaves in these folders is not made from the project's code.
OF_TOOLS = re.compile(r"(^|/)(\.|(vendor|reports|coverage|CMakeFiles)/)")
NO_SOURCE = re.compile(r"\.(md|rst)$|(^|/)(\.(pawl|claude|github)/|agent\.yaml$)")
TEST = re.compile(r"(^|/)((tests?|__tests__|__snapshots__)/|test_|conftest\.py$)|[._](test|spec)\.")
NEVER_INTERPRETED = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".f90", ".zig")


class Compiler:
    def __init__(self, tree: Worktree, settings: Settings) -> None:
        self._tree, self._record, self._settings = tree, tree.record, settings
        self.commands: list[str] = []  # apart from init.sh
        self.find_commands(tree.user.root)

    def find_commands(self, root: Path) -> None:
        given = self._settings["build"]
        self.commands = found_commands(root) if given is None else list(filter(None, [given]))

    @property
    def runs_init(self) -> bool:
        return bool(self._record.compiled) and self._settings["build"] is None

    @property
    def is_needed(self) -> bool:
        return bool(self.commands) or self.runs_init

    def reads(self, path: str) -> bool:
        """Any file may go into a build, so only those that are known to be read where they lie are left out."""
        if not self.is_needed or path == self._settings["feature_list"] or NO_SOURCE.search(path):
            return False
        if TEST.search(path):
            return path.endswith(NEVER_INTERPRETED)
        with_python = bool(self._settings["build"]) or ".py" in (self._record.compiled or ())
        return with_python or not path.endswith((".py", ".pyi"))

    def build(self, run: Callable[[str], Completed], with_init: bool, built: str = "") -> str:
        """Build the tree that is shown, over the output of the tree `built`. Returns why that failed, if it did."""
        root, commands = self._tree.root.resolve(), self.commands
        if built and self._settings["build"] is None:
            changed = filter(self.reads, self._tree.repo.changes(built, self._record.tree))
            commands = found_commands(root, [Path(os.path.normpath(root / path)) for path in changed])
        if not (commands := [*[init_command(root)] * with_init, *commands]):
            return ""
        self._make_stale(with_init)
        failed = [(command, done) for command in commands if (done := run(command)).code]
        self._tree.builds.drop_sessions()
        return "\n".join(failure(f"`{command}`", done, "").problem for command, done in failed)

    @contextmanager
    def watching_init(self) -> Iterator[None]:
        """Note what init.sh compiles. Until that is known, it may not skip any step."""
        if self._record.compiled is None or self.runs_init:
            self._make_stale(installs_too=True)
        before = self._outputs()
        yield
        made = {Path(path).suffix for path, now in self._outputs().items() if now != before.get(path)}
        self._record.compiled = sorted(made.union(self._record.compiled or ()))

    def shares_output(self) -> bool:
        """Whether the build may write to a folder that the shelf leaves in the tree: a large one, or target/."""
        if not self.is_needed:
            return False
        top = self._tree.top
        is_large = any(not is_installed(top.root / path) for path in self._record.whole)
        return is_large or any(is_compiled(top.root / path) for path in self._untracked())

    def _make_stale(self, installs_too: bool) -> None:
        """Compilers go by times. So does uv, which looks only at the manifest, and `once` in init.sh goes by a mark."""
        root, top = self._tree.root, self._tree.top.root
        for path in ["pyproject.toml", *self._tree.repo.changes(self._record.head, self._record.tree)]:
            if is_file_or_link(root, path):
                os.utime(root / path, follow_symlinks=False)
        for path in [f"{folder}/.installed" for folder in self._record.whole if installs_too]:
            if is_file_or_link(top, path):
                delete(top / path)

    def _outputs(self) -> dict[str, tuple[int, int]]:
        """The stamp of each untracked file that a compiler may have made."""
        top, found = self._tree.top.root, list[str]()
        for path in (path for entry in self._untracked() for path in walk(top, entry)):
            if is_installed(top / path):
                found += _installed_from_the_tree(top / path)
            elif not OF_TOOLS.search(path) and (OUTPUT.search(path) or _is_program(top / path)):
                found.append(path)
        return {path: stamp(top / path) for path in found}

    def _untracked(self) -> list[str]:
        return [path.rstrip("/") for path in self._tree.top.paths("ls-files", "--others", "--directory")]


def found_commands(root: Path, changed: Sequence[Path] | None = None) -> list[str]:
    return [
        build if folder == "." else f"cd {shlex.quote('./' + folder)} && {build}"
        for folder, ecosystems in projects(root).items()
        for each in ecosystems
        for build in ([each.build] if each.build else workspace_builds(root / folder, each, changed))
    ]


def _is_program(file: Path) -> bool:
    if file.suffix or file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK | os.X_OK):
        return False
    with file.open("rb") as opened:
        return b"\0" in opened.read(16)


def _installed_from_the_tree(venv: Path) -> Iterator[str]:
    """The code of the Python packages that were installed from a folder, less the hooks of an editable install."""
    for origin in venv.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        if b'"dir_info"' in (text := origin.read_bytes()) and origin.with_name("RECORD").is_file():
            rows = csv.reader(origin.with_name("RECORD").read_text(errors="replace").splitlines())
            suffixes = (".so",) if re.search(rb'"editable": *true', text) else (".so", ".py")
            yield from (str(origin.parents[1] / row[0]) for row in rows if row and row[0].endswith(suffixes))
