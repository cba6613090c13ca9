"""Write reference.md from the commands and from agent.yaml's schema: `python docs/reference.py`."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import yaml

from pawl.cli.main import pawl
from pawl.commands.init import SCHEMAS
from pawl.workspace.places import builtin_kit

PAGE = Path(__file__).with_suffix(".md")
HEAD = """# Reference

Every [command](#commands) and every key of [agent.yaml](#agentyaml). `python docs/reference.py` writes this page from
the code, so make changes there.

## Commands

Each works from any folder of the repository, and takes `--help`. [Running](running.md) has the exit codes.
"""
TYPES = {"string": "text", "array": "list", "object": "mapping", "integer": "whole number", "boolean": "true or false"}


def commands(context: click.Context) -> Iterator[str]:
    command = context.command
    if context.parent:
        pieces = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        yield f"### `{' '.join([context.command_path, *pieces])}`\n"
        yield inspect.cleandoc(command.help or "") + "\n"
        if options := [record for parameter in command.params if (record := _option(parameter, context))]:
            yield from ("| Option | Does |", "|---|---|", *(_row(f"`{name}`", text) for name, text in options), "")
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (child := command.get_command(context, name)) and not child.hidden:
                yield from commands(click.Context(child, context, name))


def settings(schema: dict[str, Any], defaults: Any, prefix: str = "") -> Iterator[str]:
    """A row for each key, and for each key under it."""
    for name, field in schema.get("properties", {}).items():
        known = isinstance(defaults, dict) and name in defaults
        default = f"`{json.dumps(defaults[name])}`" if known and "properties" not in field else ""
        default = "required" if name in schema.get("required", ()) else default
        yield _row(f"`{prefix}{name}`", _kind(field), default, field["description"])
        yield from settings(field, defaults[name] if known else None, f"{prefix}{name}.")
    if isinstance(each := schema.get("additionalProperties"), dict):
        yield from settings(each, None, f"{prefix}NAME.")
    if "items" in schema:
        yield from settings(schema["items"], None, f"{prefix[:-1]}[].")


def page() -> str:
    schema = json.loads(SCHEMAS["agent"].read_text("utf-8"))
    defaults = yaml.safe_load((builtin_kit() / "agent.yaml").read_text("utf-8"))
    lines = [HEAD, *commands(click.Context(pawl, info_name="pawl")), "## agent.yaml\n"]
    lines += [f"{schema['description']} `NAME` is yours to choose or, under `hooks`, an event; `[]` is an item.\n"]
    lines += ["| Key | Takes | Default | Means |", "|---|---|---|---|", *settings(schema, defaults)]
    return "\n".join(lines) + "\n"


def _option(parameter: click.Parameter, context: click.Context) -> tuple[str, str] | None:
    return parameter.get_help_record(context) if isinstance(parameter, click.Option) else None


def _kind(field: dict[str, Any]) -> str:
    if "enum" in field:
        return ", ".join(f"`{str(choice).lower() if isinstance(choice, bool) else choice}`" for choice in field["enum"])
    kinds: list[str] = field["type"] if isinstance(field["type"], list) else [field["type"]]
    return " or ".join(TYPES.get(kind, kind) for kind in kinds)


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
