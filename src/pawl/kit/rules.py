"""Rules: CLAUDE.md, AGENTS.md and .claude/rules, at the root and in any folder below it or above it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.core.hooks import Note
from pawl.core.text import read_text
from pawl.kit import front_matter, scope
from pawl.kit.walk import markdown_files
from pawl.workspace.places import prefix_of, top_of

NAMES = ("AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.md", "CLAUDE.local.md")  # weakest first
LONG = 40_000  # characters
CODE = r"^[ \t]*(?P<fence>```+|~~~+)[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)|(?P<ticks>`+)[^\n]*?(?P=ticks)"
COMMENT = re.compile(rf"{CODE}|(?P<comment>^[ \t]*<!--(?:(?!-->)[\s\S])*-->[ \t]*$\n?)", re.M)
IMPORT = re.compile(rf"{CODE}|(?<![^\s(*])@(?P<name>(?:\\ |\S)+)", re.M)
FILE_NAME = re.compile(r"^(\.\.?|~)?/|\.(md|markdown|txt|json|ya?ml|toml)$", re.I)  # unlike @alice or @types/node
PRIVATE = re.compile(r"(^|/)(\.git/|\.env(?!.*\.(example|sample)$)(\.[^/]*)?$)")


class Rule(NamedTuple):
    note: Note
    globs: tuple[str, ...]  # relative to its folder; with none it covers all of the folder


class Rules:
    """The root's rules are read at once; a folder's when a path first leads there, so no tree is ever walked."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.warnings: list[str] = []
        self._top, parts = top_of(self.root), Path(prefix_of(self.root)).parts
        # Each folder from the top of the repository down to the root, with the way from there to the root.
        self._outer = {
            "../" * (len(parts) - depth): "".join(f"{part}/" for part in parts[depth:])
            for depth in range(len(parts) + 1)
        }
        self._folders = {folder: list(self._read(folder)) for folder in self._outer}

    def always(self) -> list[Note]:
        return [rule.note for folder in self._outer for rule in self._folders[folder] if not rule.globs]

    def for_paths(self, paths: Iterable[str]) -> list[Note]:
        """The further rules for these files or folders, outermost first."""
        below: dict[str, list[str]] = {}
        for path in scope.inside(self.root, paths):
            for folder, way in self._outer.items():
                below.setdefault(folder, []).append(way + path)
            for end in [slash.end() for slash in re.finditer("/", path)]:
                below.setdefault(path[:end], []).append(path[end:])
        return [
            rule.note
            for folder in sorted(below, key=lambda folder: (os.path.normpath(self.root / folder).count("/"), folder))
            for rule in self._in(folder)
            if (scope.matches(rule.globs, below[folder]) if rule.globs else folder not in self._outer)
        ]

    def _in(self, folder: str) -> list[Rule]:
        # A dependency's CLAUDE.md is a stranger's text, not the user's rule.
        if re.search(r"(^|/)(node_modules|site-packages|\.git|\.claude)/", folder):
            return []
        if not self._folders.get(folder) and folder not in self._outer:
            self._folders[folder] = list(self._read(folder))
        return self._folders[folder]

    def _read(self, folder: str) -> Iterator[Rule]:
        base = self.root / folder
        files = [base / name for name in NAMES if _exists(base / name)]
        files += [Path(path) for path, _ in markdown_files(base / ".claude/rules", self.warnings, set())]
        seen: set[Path] = set()
        for path in sorted(files, key=lambda path: path.name == NAMES[-1]):
            real, name = Path(os.path.realpath(path)), str(path.relative_to(self.root))
            if real in seen:
                continue
            seen.add(real)
            try:
                # Only the root's files are read before the model can plant a link, so only they may be shared ones.
                if folder not in self._outer or real.suffix != ".md":
                    self._check_reach(real)
                document = front_matter.read(path)
            except PawlError as error:
                self._warn(f"{name} was left out: {error.problem} {error.fix}")
                continue
            self._warn(*document.warnings)
            globs = () if document.flag("alwaysApply") else tuple(document.items("paths") or document.items("globs"))
            if text := self._with_imports(document.body, real, set(seen) if globs else seen):
                if len(text) > LONG:
                    self._warn(f"{name} is {len(text):,} characters, paid for in every call. Move detail to a skill.")
                yield Rule(Note(f"{_heading(name, folder, globs)}\n\n{text}", f"rule:{name}"), globs)

    def _with_imports(self, text: str, source: Path, seen: set[Path]) -> str:
        parts = [COMMENT.sub(lambda found: "" if found["comment"] else found[0], text).strip()]
        for written in [found["name"] for found in IMPORT.finditer(parts[0]) if found["name"]]:
            name = written.replace("\\ ", " ").replace("\\", "/").partition("#")[0].rstrip(".,;:!?)*\"'")
            path = Path(os.path.realpath(source.parent / os.path.expanduser(name)))
            if path in seen or not (os.path.isfile(path) or FILE_NAME.search(name)):
                continue
            seen.add(path)
            try:
                self._check_reach(path)
                imported = self._with_imports(read_text(path, front_matter.MAX_BYTES), path, seen)
                parts.append(f"From {os.path.relpath(path, self.root)}:\n\n{imported}")
            except PawlError as error:
                self._warn(f"{source}: @{name} was not imported: {error.problem} {error.fix}")
        return "\n\n".join(parts)

    def _check_reach(self, real: Path) -> None:
        if not real.is_relative_to(self._top):
            raise PawlError("It is outside the repository.", "Copy it in.")
        if PRIVATE.search(str(real.relative_to(self._top))):
            raise PawlError("It may hold secrets.", "Write what the model needs in a file of its own.")

    def _warn(self, *warnings: str) -> None:
        self.warnings += [warning for warning in warnings if warning not in self.warnings]


def _exists(path: Path) -> bool:
    """Under this very name: on macOS, docs/agents.md answers to AGENTS.md too."""
    return os.path.lexists(path) and path.name in os.listdir(path.parent)


def _heading(name: str, folder: str, globs: tuple[str, ...]) -> str:
    where = " in ".join(filter(None, [", ".join(globs), folder]))
    return f"Rules for {where}, from {name}. Where rules differ, the closest wins." if where else f"Rules from {name}:"
