"""pawl rules: what the model is told about a path, and what that costs."""

import os

import click

from pawl.cli.output import json_option, show, show_json, warn
from pawl.core.errors import PawlError


@click.command("rules")
@click.argument("path", default=".")
@click.option("--text", "in_full", is_flag=True, help="Print what the model reads.")
@json_option
def command(path: str, in_full: bool, as_json: bool) -> None:
    """Show which rules and skills apply to PATH, and their tokens. PATH need not exist."""
    from pawl.kit.guidance import applying
    from pawl.kit.load import Kit
    from pawl.workspace.places import find_root

    root, full = find_root(), os.path.abspath(path)
    if not os.path.realpath(full).startswith(f"{root}/") and os.path.realpath(full) != str(root):
        raise PawlError(f"{path} is outside the repository.", f"Name a path in {root}.")
    kit = Kit(root)
    rows = applying(kit.rules, kit.skills, full)
    warnings = [*kit.rules.warnings, *kit.skills.warnings]
    if as_json:
        show_json({"applies": [row._asdict() for row in rows], "warnings": warnings})
        return
    show(f"{'tokens':>7}  {'when':<9}  what (a later rule wins)")
    for row in rows:
        show(f"{row.tokens:>7,}  {row.when:<9}  {row.name}" + (f"\n\n{row.text}\n" if in_full else ""))
    show(f"{sum(row.tokens for row in rows if row.when != 'if loaded'):>7,}  before any skill is loaded (estimated)")
    for warning in warnings:
        warn(f"warning: {warning}")
