"""pawl kit: make, check, add and remove kits."""

import sys
from pathlib import Path

import click

from pawl.cli.output import json_option, show, show_json, warn
from pawl.workspace.places import find_root


@click.group("kit")
def command() -> None:
    """Make, check, add and remove kits of skills, tools and hooks."""


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def new(folder: Path) -> None:
    """Start a kit in FOLDER, with an example skill, tool and hook."""
    from pawl.kit.authoring import new_kit

    show("\n".join(f"Created {path}" for path in new_kit(folder)))
    show(f"Use it with `pawl kit add {folder}`.")


@command.command()
@click.argument("source", required=False)
def check(source: str | None) -> None:
    """Load all that a run would, with the kit SOURCE too, and fail on any problem. This imports tools and hooks."""
    from pawl.kit import kit_list, review
    from pawl.kit.load import Kit

    root = find_root()
    kit = Kit(root, use=source and kit_list.entry_for(root, source))
    if source:
        review.require_kit(kit.kits[-1], source)
    for note in (notes := kit.notes()):  # the user may mean them for Claude Code alone
        show(f"note: {note}")
    from pawl.runner.phase import check_kit

    problems = [problem for problem in check_kit(kit) if problem not in notes]
    show("\n".join(f"problem: {problem}" for problem in problems) or "No problems.")
    sys.exit(bool(problems))


@command.command()
@click.argument("source")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Without a terminal nothing is asked either.")
def add(source: str, yes: bool) -> None:
    """Add a built-in kit, a folder, or GIT_URL[@BRANCH_OR_TAG], which is pinned to a commit. Runs none of its code.

    SOURCE#NAME is a plugin of the Claude Code marketplace at SOURCE.
    """
    from pawl.kit import kit_list, review
    from pawl.kit.marketplace import offer
    from pawl.kit.sources import find_kit

    root = find_root()
    entry = kit_list.entry_for(root, source)
    kit = find_kit(root, entry)
    review.require_kit(kit, source)
    for problem in review.kit_problems(root, kit):
        warn(f"warning: {problem}")
    if code := review.code_in(kit):
        show("\n  ".join([f"From the next run on, with your permissions, the kit in {kit.path}", *code]))
        if sys.stdin.isatty() and not yes:
            click.confirm("Add it?", abort=True)
    kit_list.add(root, entry)
    show(f"Added {entry} to agent.yaml.{'' if code else ' It has no tools, hooks or settings.'}")
    if not kit.listing and (plugins := offer(kit.path, source)).count("\n") > 1:
        show(f"It is also a marketplace. {plugins}")
    if Path(entry).is_absolute():
        warn("warning: only this machine has that path. To share the kit, move it into the repository or give a URL.")


@command.command("list")
@json_option
def list_kits(as_json: bool) -> None:
    """List this repository's kits, in the order that they are layered, and the built-in ones."""
    from pawl.kit.kit_list import listed
    from pawl.kit.sources import builtin_names

    entries = listed(find_root())
    available = [name for name in builtin_names() if name not in entries]
    if as_json:
        show_json({"kits": entries, "available": available})
        return
    show("\n".join(entries) or "agent.yaml adds no kits.")
    if available:
        show(f"Built in, for `pawl kit add`: {', '.join(available)}")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take a kit out of agent.yaml. Its files stay."""
    from pawl.kit import kit_list

    show(f"Removed {kit_list.remove(find_root(), name)} from agent.yaml.")


@command.command()
@click.argument("name", required=False)
def eject(name: str | None) -> None:
    """Copy a built-in skill, tool, hook, prompt or agent here, to edit. With no NAME, list them."""
    from pawl.kit import authoring

    if name:
        show(f"Created {authoring.eject(find_root(), name)}. It replaces the built-in one until you delete it.")
    else:
        show("\n".join(authoring.ejectable()))
