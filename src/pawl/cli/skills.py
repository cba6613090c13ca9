"""pawl skills: list, check and start skills."""

import sys
from typing import TYPE_CHECKING

import click

from pawl.cli.output import json_option, show, show_json, warn

if TYPE_CHECKING:
    from pawl.kit.skills import Skills


def _skills() -> "Skills":
    from pawl.kit.load import Kit
    from pawl.workspace.places import find_root

    return Kit(find_root()).skills


@click.group("skills", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, check and start skills."""
    if not context.invoked_subcommand:
        context.invoke(list_skills, as_json=as_json)


@command.command("list")
@json_option
def list_skills(as_json: bool) -> None:
    """List every skill in reach (the default)."""
    skills = _skills()
    if as_json:
        fields = ("name", "description", "path", "paths", "manual", "replaces")
        listed = [{field: getattr(skill, field) for field in fields} for skill in skills.all]
        show_json({"skills": listed, "warnings": skills.warnings})
        return
    for skill in skills.all:
        remarks = [
            f"only for {', '.join(skill.paths)}{'' if skill.base == skills.root else f' in {skill.base}'}"
            if skill.paths
            else "",
            "hidden from the model" if skill.manual else "",
            f"replaces {skill.replaces}" if skill.replaces else "",
        ]
        where = str(skill.path).removeprefix(f"{skills.root}/")
        show(f"{skill.name}: {skill.description}\n    {'; '.join(filter(None, [where, *remarks]))}")
    for warning in skills.warnings:
        warn(f"warning: {warning}")


@command.command()
def check() -> None:
    """Exit 1 if a skill was left out or may be misread; advise where one is not standard."""
    from pawl.kit.review import skill_advice

    skills = _skills()
    for skill in skills.all:
        if skill.path.is_relative_to(skills.root) and (advice := skill_advice(skill)):
            show(f"advice: {skill.path.relative_to(skills.root)}: {' '.join(advice)}")
    for warning in skills.warnings:
        show(f"problem: {warning}")
    show(f"Skills: {len(skills.all)}. Problems: {len(skills.warnings)}.")
    sys.exit(bool(skills.warnings))


@command.command()
@click.argument("name")
def new(name: str) -> None:
    """Start .claude/skills/NAME/SKILL.md."""
    from pawl.kit.authoring import new_skill
    from pawl.workspace.places import find_root

    show(f"Created {new_skill(find_root(), name)}. Fill in its description and steps.")
