"""What a person should know about a kit or a skill before relying on it. Nothing here runs a kit's code."""

import json
import re
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.kit.command_hooks import command_lines
from pawl.kit.front_matter import read
from pawl.kit.marketplace import offer
from pawl.kit.plugins import MANIFEST, KitFolder
from pawl.kit.settings import load_settings, read_settings
from pawl.kit.skill_files import SKILL_PARTS, Skill, find
from pawl.workspace.places import builtin_kit

PARTS = ("agent.yaml", "skills", "commands", "tools", "hooks", "stages", "prompts", "agents", MANIFEST)
STANDARD_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")


def require_kit(kit: KitFolder, source: str) -> None:
    """`source` is what the user called it."""
    if kit.listing:
        return
    if _is_empty_plugin(kit) and (plugins := offer(kit.path, source)):
        raise PawlError(f"{source} is a marketplace.", plugins)
    if not any((kit.path / part).exists() for part in PARTS):
        raise PawlError(f"{kit.path} is not a kit.", f"A kit holds at least one of {', '.join(PARTS)}.")


def code_in(kit: KitFolder) -> list[str]:
    """A line for each thing in `kit` that would run on this machine, or that changes the settings."""
    lines = [f"imports {path.relative_to(kit.path)}" for path in _python_files(kit)]
    for config in kit.hook_configs():
        lines += [f"runs the hook {command}" for command in command_lines(config, kit.path)]
    settings = {} if kit.is_plugin else read_settings(kit.path / "agent.yaml")
    return lines + [f"sets {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]


def kit_problems(root: Path, kit: KitFolder) -> list[str]:
    """What can be found wrong by reading. A broken agent.yaml or manifest raises PawlError."""
    code_in(kit)  # raises if its hooks or settings cannot be read
    if not kit.is_plugin:
        load_settings([builtin_kit() / "agent.yaml", kit.path / "agent.yaml"])
    problems: list[str] = []
    seen: set[str] = set()
    for place in kit.places(*SKILL_PARTS):
        list(find(place, root, problems, seen))
    if _is_empty_plugin(kit):
        problems.append("It has no skills, commands, agents or hooks. Pawl does not start a plugin's servers.")
    for path in _python_files(kit):
        try:
            compile(path.read_bytes(), str(path), "exec")
        except SyntaxError as error:
            problems.append(f"{path}, line {error.lineno}: {error.msg}.")
    return problems


def skill_advice(skill: Skill) -> list[str]:
    """Pawl reads these skills well, but other agents may not."""
    document, name = read(skill.path), skill.name.removeprefix(f"{skill.owner}:")
    checks = {
        "It has no description, so its first lines stand in.": not document.text("description"),
        "Its description is over the standard's 1,024 characters.": len(document.text("description")) > 1024,
        "A standard name is lower-case words joined by hyphens.": not STANDARD_NAME.fullmatch(name),
        "Its name is not its folder's.": skill.folder and name != skill.path.parent.name,
        "Claude Code finds only skills/NAME/SKILL.md.": skill.path.name != "SKILL.md" or skill.category,
    }
    return [advice for advice, applies in checks.items() if applies]


def _is_empty_plugin(kit: KitFolder) -> bool:
    has_parts = any(place.exists() for place in kit.places(*SKILL_PARTS, "agents"))
    return kit.is_plugin and not has_parts and not kit.hook_configs()


def _python_files(kit: KitFolder) -> list[Path]:
    parts = () if kit.is_plugin else ("tools", "hooks", "stages")
    return [path for part in parts for path in sorted(kit.path.glob(f"{part}/*.py"))]
