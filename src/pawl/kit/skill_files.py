"""Finding the skills in a folder, in every layout that people use."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.kit import front_matter
from pawl.kit.walk import markdown_files
from pawl.workspace.places import builtin_kit, git_dir

NOT_SKILLS = ("README.md", "readme.md", "LICENSE.md", "CHANGELOG.md", "CLAUDE.md", "AGENTS.md")
SKILL_PARTS = ("skills", "commands")  # a Claude Code plugin's commands are skills too
SKILL_FOLDERS = (".agents/skills", ".claude/skills")
NOT_PACKAGES = {"node_modules", "vendor", "third_party", "site-packages", "fixtures", "testdata", ".claude", ".agents"}


class Skill(NamedTuple):
    name: str
    description: str
    path: Path
    body: str
    paths: tuple[str, ...]  # globs; a skill with none applies everywhere
    category: str
    folder: str | None  # where its scripts and reference files really are; a flat skill has none
    manual: bool  # `disable-model-invocation`: it is for people to start
    base: Path  # the folder that `paths` start from
    owner: str = ""  # the plugin or package that it belongs to
    replaces: Path | None = None

    @property
    def is_builtin(self) -> bool:
        return self.path.is_relative_to(builtin_kit() / "skills")


def packages_with_skills(root: Path) -> list[str]:
    """The folders below `root` that have skills of their own. git lists them, so that nothing ignored is walked."""
    from pawl.workspace.git import Repo

    if not git_dir(root):
        return []
    patterns = [f"*/{folder}/*" for folder in SKILL_FOLDERS]
    listed = Repo(root).git("ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns, check=False)
    found = {re.split(r"/\.(?:claude|agents)/skills/", path)[0] for path in listed.split("\0")[:-1]}
    return sorted(folder for folder in found if NOT_PACKAGES.isdisjoint(folder.split("/")))


def find(place: Path, root: Path, warnings: list[str], seen: set[str]) -> Iterator[Skill]:
    for name, real in markdown_files(place, warnings, seen, main="skill.md"):
        path = Path(name)
        if path.name in NOT_SKILLS:
            continue
        try:
            document = front_matter.read(path)
        except PawlError as error:
            warnings.append(f"{error.problem} That skill was left out. {error.fix}")
            continue
        warnings += document.warnings
        whole = path.name.lower() == "skill.md"
        categories = path.parts[len(place.parts) : -2 if whole else -1]
        category = categories[0] if categories else ""
        description = f"{document.text('description')} {document.text('when_to_use')}".strip()
        if not description and not document.body:
            warnings.append(f"{path} is empty, so it was left out. Write the skill or delete the file.")
            continue
        yield Skill(
            name=document.text("name") or (path.parts[-2] if whole else path.stem),
            description=description or _opening(document.body),
            path=path,
            body=document.body,
            paths=tuple(document.items("paths") or document.items("globs")) or _scope(category, root),
            category=category,
            folder=os.path.dirname(real) if whole and real.lower().endswith("/skill.md") else None,
            manual=document.flag("disable-model-invocation"),
            base=root,
        )


def _scope(category: str, root: Path) -> tuple[str, ...]:
    return (f"/{category}/",) if category not in ("", "global") and (root / category).is_dir() else ()


def _opening(body: str) -> str:
    """The title and first paragraph, for a skill that has no description."""
    title, rest = re.findall(r"\A(?:#+ *(.*))?\s*([\s\S]*)", body)[0]
    paragraph = " ".join(rest.split("\n\n")[0].lstrip("# ").split())
    return ": ".join(filter(None, [title.strip(), paragraph]))[:200]
