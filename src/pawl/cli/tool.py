"""Every tool is a command too, with an option for each of its parameters."""

import json
import sys
import tempfile
from typing import TYPE_CHECKING, Any

import click

from pawl.cli.completion import tool_names
from pawl.cli.output import fail, show, warn
from pawl.cli.running import terminal_confirm
from pawl.core.errors import PawlError, ToolError
from pawl.core.tools import Call, Tool
from pawl.workspace.places import find_root

if TYPE_CHECKING:
    from pawl.kit.load import Kit

TYPES = {"string": click.STRING, "integer": click.INT, "number": click.FLOAT, "boolean": click.BOOL}


@click.command("tool", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--kit", "use", metavar="NAME", help="Take the tool from this kit.")
@click.argument("name", required=False, shell_complete=tool_names)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def command(use: str | None, name: str | None, options: tuple[str, ...]) -> None:
    """Run one tool, or list them. See `pawl tool NAME --help`."""
    from pawl.kit.load import Kit
    from pawl.kit.tools import definition

    kit = Kit(find_root(), use=use)
    if name:
        _command(kit, kit.tool(name)).main(list(options), f"pawl tool {name}")
    for tool in kit.tools.values():
        show(f"{tool.name:<16} {tool.privilege:<12} {definition(tool)['description'].partition('. ')[0]}")


def as_command(tool: Tool) -> None:
    """Run `tool` with this process's arguments, so that its file works as a script."""
    from pawl.kit.load import Kit

    try:
        _command(Kit(find_root()), tool).main()
    except PawlError as error:
        fail(str(error))


def _command(kit: "Kit", tool: Tool) -> click.Command:
    from pawl.commands.tool import use
    from pawl.kit.tools import definition, validate

    described = definition(tool)
    schema = described["input_schema"]
    names = {f"option_{n}": name for n, name in enumerate(schema["properties"])}

    def run(**given: Any) -> None:
        arguments = {names[key]: value for key, value in given.items() if value not in (None, ())}
        arguments = {key: list(value) if isinstance(value, tuple) else value for key, value in arguments.items()}
        call = Call("by-hand", tool.name, arguments, arguments.pop("reasoning"))
        try:
            validate(tool, call)
        except ToolError as error:
            raise click.UsageError(str(error)) from None
        result = use(kit, tool, call, terminal_confirm())
        if result.is_error:
            warn(result.text)
        else:
            show(result.text)
        for image in result.images:
            suffix = image.media_type.replace("image/", ".")
            with tempfile.NamedTemporaryFile(prefix="pawl-image-", suffix=suffix, delete=False) as file:
                file.write(image.data)
            show(f"Saved as {file.name}")
        sys.exit(int(result.is_error))

    options = [_option(key, name, schema) for key, name in names.items()]
    return click.Command(tool.name, params=options, callback=run, help=described["description"])


def _option(key: str, name: str, schema: dict[str, Any]) -> click.Parameter:
    """A list is given by repeating its option, and anything more intricate as JSON."""
    field = schema["properties"][name]
    many = field.get("type") == "array"
    kind = TYPES.get(str((field.get("items", {}) if many else field).get("type")), json.loads)
    return click.Option(
        [f"--{name.replace('_', '-')}", key],
        type=kind,
        multiple=many,
        required=name in schema["required"],
        help="Why you make this call." if name == "reasoning" else field.get("description"),
    )
