"""Skills: listed by their descriptions, offered where they apply, loaded on demand."""

import os
from collections.abc import Iterable, Sequence
from copy import copy
from difflib import get_close_matches
from pathlib import Path

from pawl.core.errors import PawlError, ToolError
from pawl.core.hooks import Note
from pawl.core.text import clip, read_text
from pawl.kit import scope
from pawl.kit.front_matter import MAX_BYTES
from pawl.kit.plugins import KitFolder
from pawl.kit.skill_files import SKILL_FOLDERS, SKILL_PARTS, Skill, find, packages_with_skills
from pawl.memory.search import rank
from pawl.workspace.places import top_of, up_to_top
from pawl.workspace.untracked import relocate

INDEX_BYTES = 4_000  # about 1,000 tokens
MAX_OFFERS = 20
MAX_LOADED = 60_000  # characters


class Skills:
    """Every skill in reach. Kits come first, then the user's home, then the repository; the last of a name wins.

    Plugins and packages do not know of each other, so where their names clash, one becomes OWNER:NAME.
    """

    def __init__(self, root: Path, kits: Sequence[KitFolder]) -> None:
        self.root = self._workspace = root
        self.warnings: list[str] = []
        self._named: dict[str, Skill] = {}
        self._seen: set[str] = set()
        for kit in kits:
            for place in kit.places(*SKILL_PARTS):
                self._add(self._read(place, root, kit.plugin_name))
        for name in SKILL_FOLDERS:
            self._add(self._read(Path.home() / name, root))
        for folder in reversed(up_to_top(root)):
            for name in ("skills", *SKILL_FOLDERS) if folder == root else SKILL_FOLDERS:
                self._add(self._read(folder / name, folder))
        for package in packages_with_skills(root):
            self._add_package(package)
        self.all = sorted(self._named.values(), key=lambda skill: skill.name)
        self._usable = [skill for skill in reversed(self._named.values()) if not skill.manual]  # closest first

    def _read(self, place: Path, base: Path, owner: str = "") -> list[Skill]:
        return [skill._replace(owner=owner) for skill in find(place, base, self.warnings, self._seen)]

    def _add_package(self, package: str) -> None:
        """Its skills apply in its folder alone, and hide no others."""
        folder, taken = self.root / package, set(self._named)
        for name in SKILL_FOLDERS:
            found = self._read(folder / name, folder, package.replace("/", ":"))
            scoped = [skill._replace(paths=skill.paths or ("**",)) for skill in found]
            self._add(_qualified(skill) if skill.name in taken else skill for skill in scoped)

    def _add(self, layer: Iterable[Skill]) -> None:
        added: set[str] = set()
        for skill in layer:
            while skill.name in added:  # web/testing.md and api/testing.md are both wanted
                name = f"{skill.category or skill.path.parent.name}:{skill.name}"
                self.warnings.append(f"{skill.path}: another skill is called {skill.name}, so this one is {name}.")
                skill = skill._replace(name=name)
            added.add(skill.name)
            earlier = self._named.pop(skill.name, None)
            if earlier and earlier.owner and skill.owner and earlier.owner != skill.owner:
                self._named[_qualified(earlier).name] = _qualified(earlier)
            elif earlier:
                skill = skill._replace(replaces=earlier.path)
                if earlier.path.is_relative_to(self.root) and earlier.body != skill.body:
                    self.warnings.append(f"{earlier.path} is hidden by {skill.path}. Rename one to use both.")
            self._named[skill.name] = skill

    def seen_from(self, workspace: Path) -> "Skills":
        """The same skills, naming the repository's files by their place in a checkout."""
        moved = copy(self)
        moved._workspace = workspace
        return moved

    def _relocated(self, text: str) -> str:
        return relocate(text, top_of(self.root), top_of(self._workspace))

    def file_index(self) -> str:
        """Like `index`, for an agent that reads a skill's file itself."""
        lines = [f"- {skill.path}: {skill.description}" for skill in self.all if not (skill.manual or skill.paths)]
        text = "\n".join(["Skills (read the file before work that one covers):", *lines]) if lines else ""
        return clip(self._relocated(text), INDEX_BYTES)

    def index(self) -> str:
        """The skills that apply everywhere, for the first message."""
        general = [skill for skill in self._usable if not skill.paths]
        lines = [_line(skill, 1_536) for skill in general]
        if sum(len(line.encode()) + 1 for line in lines) > INDEX_BYTES:
            lines, room = [], INDEX_BYTES
            for skill in general:
                line = _line(skill, 160)
                room -= len(line.encode()) + 1
                if room < 0:
                    lines.append(
                        f"{len(general) - len(lines)} more are not listed: give load_skill keywords to search."
                    )
                    break
                lines.append(line)
        return "\n".join(["Skills (call load_skill before work that one covers):", *lines]) if lines else ""

    def scoped(self, paths: Iterable[str]) -> list[Skill]:
        full, skills = [os.path.join(self.root, path) for path in paths], [each for each in self._usable if each.paths]
        named = {base: scope.inside(base, full) for base in {skill.base for skill in skills}}
        return [skill for skill in skills if scope.matches(skill.paths, named[skill.base])]

    def for_paths(self, paths: Iterable[str]) -> list[Note]:
        skills = self.scoped(paths)
        offers = [
            Note(f"A skill for these files; read it with load_skill:\n{_line(skill, 400)}", f"offer:{skill.name}")
            for skill in skills[:MAX_OFFERS]
        ]
        if len(skills) > MAX_OFFERS:
            offers.append(Note("More skills apply to these files: give load_skill keywords to search.", "offer:*"))
        return offers

    def load(self, name: str) -> Note:
        """A skill's instructions, or with `NAME/FILE` one of its files."""
        if skill := self._find(name):
            return Note(self._relocated(_instructions(skill)), f"skill:{skill.name}")
        owner, _, file = name.partition("/")
        if file and (skill := self._find(owner)):
            return Note(_reference(skill, file), f"skill:{skill.name}/{file}")
        spelled = get_close_matches(name, [skill.name for skill in self._usable], cutoff=0.75)
        hint = f" Did you mean {' or '.join(spelled)}?" if spelled else ""
        raise ToolError(f"No skill is called {name!r}.{hint}\n{self.search(name)}")

    def search(self, query: str) -> str:
        found = rank(query, [(f"{skill.name} {skill.description}", skill.body) for skill in self._usable])
        lines = [_line(self._usable[number], 300) for number in found]
        return "\n".join(["Skills that match, best first:", *lines]) if lines else "No skill matches those words."

    def _find(self, name: str) -> Skill | None:
        """By its name, else by its file's or folder's: Claude Code goes by those, so other skills may too."""
        wanted = name.strip().lower()
        named = [skill for skill in self._usable if wanted in (skill.name.lower(), _qualified(skill).name.lower())]
        named.sort(key=lambda skill: skill.name != name)
        filed = (s for s in self._usable if (s.path.parent.name if s.folder else s.path.stem).lower() == wanted)
        return named[0] if named else next(filed, None)


def _qualified(skill: Skill) -> Skill:
    return skill._replace(name=f"{skill.owner}:{skill.name}")


def _line(skill: Skill, width: int) -> str:
    return f"- {skill.name}: {skill.description[:width]}{'...' if len(skill.description) > width else ''}"


def _instructions(skill: Skill) -> str:
    body = skill.body.replace("${CLAUDE_SKILL_DIR}", str(skill.folder or skill.path.parent))
    if "${CLAUDE_PLUGIN_ROOT}" in body and (plugin := _plugin_root(skill)):
        body = body.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin))
    text = f"Skill {skill.name}:\n\n{clip(body or skill.description, MAX_LOADED, f'It is in {skill.path}.')}"
    if files := _files(skill):
        listed = ", ".join(files[:40]) + (", ..." if len(files) > 40 else "")
        text += f'\n\nIts files are in {skill.folder}; read one with load_skill("{skill.name}/FILE"): {listed}'
    return text


def _plugin_root(skill: Skill) -> Path | None:
    return next((folder for folder in skill.path.parents if (folder / ".claude-plugin").is_dir()), None)


def _files(skill: Skill) -> list[str]:
    """A skill's scripts and reference files. Hidden ones and links out of its folder are not the model's to read."""
    if not skill.folder:
        return []
    found = []
    for folder, folders, names in os.walk(skill.folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__", "node_modules"))]
        found += [Path(folder, name) for name in names if not name.startswith(".") and name.lower() != "skill.md"]
    own = [path for path in found if Path(os.path.realpath(path)).is_relative_to(skill.folder)]
    return sorted(str(path.relative_to(skill.folder)) for path in own)


def _reference(skill: Skill, file: str) -> str:
    file, files = os.path.normpath(file), _files(skill)
    if file.lower() == "skill.md":
        return _instructions(skill)
    if not skill.folder or file not in files:
        raise ToolError(f"The skill {skill.name} has no file {file}. It has: {', '.join(files[:40]) or 'none'}.")
    try:
        return f"{skill.name}/{file}:\n\n{clip(read_text(Path(skill.folder, file), MAX_BYTES), MAX_LOADED)}"
    except PawlError as error:
        raise ToolError(error.problem) from None
