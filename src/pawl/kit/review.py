"""What a person should know about a kit or a skill before relying on it. Nothing here runs a kit's code."""

import json
import re
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.kit.command_hooks import command_lines
from pawl.kit.front_matter import read
from pawl.kit.plugins import MANIFEST, hook_configs, is_plugin
from pawl.kit.settings import load_settings, read_settings
from pawl.kit.skill_files import Skill, find, kit_places
from pawl.workspace.places import builtin_kit

PARTS = ("agent.yaml", "skills", "commands", "tools", "hooks", "stages", "prompts", "agents", MANIFEST)
STANDARD_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")


def code_in(kit: Path) -> list[str]:
    """A line for each thing in `kit` that would run on this machine, or that changes the settings."""
    if not any((kit / part).exists() for part in PARTS):
        raise PawlError(f"{kit} is not a kit.", f"A kit holds at least one of {', '.join(PARTS)}.")
    lines = [f"imports {path.relative_to(kit)}" for path in _python_files(kit)]
    for config in hook_configs(kit) if is_plugin(kit) else ():
        lines += [f"runs the hook {command}" for command in command_lines(config, kit)]
    settings = read_settings(kit / "agent.yaml")
    return lines + [f"sets {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]


def kit_problems(root: Path, kit: Path) -> list[str]:
    """What can be found wrong by reading. A broken agent.yaml or manifest raises PawlError."""
    code_in(kit)
    load_settings([builtin_kit() / "agent.yaml", kit / "agent.yaml"])
    problems: list[str] = []
    seen: set[str] = set()
    for place in kit_places(kit):
        list(find(place, root, problems, seen))
    for path in _python_files(kit):
        try:
            compile(path.read_bytes(), str(path), "exec")
        except SyntaxError as error:
            problems.append(f"{path}, line {error.lineno}: {error.msg}.")
    return problems


def skill_advice(skill: Skill) -> list[str]:
    """Pawl reads these skills well, but other agents may not."""
    document = read(skill.path)
    checks = {
        "It has no description, so its first lines stand in.": not document.text("description"),
        "Its description is over the standard's 1,024 characters.": len(document.text("description")) > 1024,
        "A standard name is lower-case words joined by hyphens.": not STANDARD_NAME.fullmatch(skill.name),
        "Its name is not its folder's.": skill.folder and skill.name != skill.path.parent.name,
        "Claude Code finds only skills/NAME/SKILL.md.": skill.path.name != "SKILL.md" or skill.category,
    }
    return [advice for advice, applies in checks.items() if applies]


def _python_files(kit: Path) -> list[Path]:
    return (
        []
        if is_plugin(kit)
        else [path for part in ("tools", "hooks", "stages") for path in sorted(kit.glob(f"{part}/*.py"))]
    )
