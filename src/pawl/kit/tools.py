"""From a typed function to a tool that a model can call: its schema, its validation and its result."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import docstring_parser
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from pawl.core.errors import PawlError, ToolError
from pawl.core.images import MOST_AT_ONCE, Image
from pawl.core.tools import Call, Result, Tool
from pawl.kit.modules import describe, import_file, is_builtin

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def load_tool(path: Path) -> Tool:
    """The file's one tool, under the file's name. A bare function of that name counts as a `write` tool."""
    return _load_builtin(path) if is_builtin(path) else _load(path)


@cache
def _load_builtin(path: Path) -> Tool:
    """Like the rest of Pawl, it is imported once in a process."""
    return _load(path)


def _load(path: Path) -> Tool:
    module = import_file(path)
    marked = [value for value in vars(module).values() if isinstance(value, Tool)]
    found = getattr(module, path.stem, marked[0] if len(marked) == 1 else None)
    if inspect.isfunction(found):
        found = Tool(path.stem, found, "write")
    if not isinstance(found, Tool) or not NAME.fullmatch(path.stem):
        raise PawlError(
            f"{path} does not define a tool of its own name.",
            "Name the file after its function, in letters, digits and underscores; start a helper's name with `_`.",
        )
    try:
        definition(found)
    except Exception as error:
        problem = f"{path}: the signature gives no schema: {describe(error).splitlines()[0]}"
        raise PawlError(problem, "Annotate parameters with JSON-like types; the context is named `ctx`.") from None
    return found._replace(name=path.stem)


def definition(tool: Tool) -> dict[str, Any]:
    """The tool as the Messages API takes it, with the `reasoning` that every call must give."""
    description, notes = _docstring(tool.function)
    schema = tool.schema or _schema(tool.function)
    properties = {
        name: {**field, "description": notes[name]} if name in notes else field
        for name, field in schema.get("properties", {}).items()
    }
    return {
        "name": tool.name,
        "description": tool.description or description or tool.name,
        "input_schema": {
            **schema,
            "type": "object",
            "properties": {"reasoning": {"type": "string"}, **properties},
            "required": ["reasoning", *(name for name in schema.get("required", []) if name != "reasoning")],
        },
    }


@cache
def _schema(function: Callable[..., Any]) -> dict[str, Any]:
    schema: dict[str, Any] = _tidy(_arguments(function).model_json_schema())
    return schema


def validate(tool: Tool, call: Call, field: str = "reasoning") -> dict[str, Any]:
    """The call's arguments as the function takes them, or a ToolError that names each faulty field.

    `field` is what the caller knows `reasoning` as.
    """
    problems = [] if call.reasoning.strip() else [f"{field}: required; say in one line what this call is for"]
    arguments = call.arguments
    if tool.schema:
        problems += _faults(tool.schema, {**arguments, **_own_reasoning(tool, call)})
    else:
        try:
            checked = _arguments(tool.function).model_validate(arguments)
            arguments = {name: getattr(checked, _field(name)) for name in arguments}
        except ValidationError as invalid:
            problems += [f"{'.'.join(map(str, error['loc']))}: {error['msg']}" for error in invalid.errors()]
    if problems:
        schema = definition(tool)["input_schema"]
        own = [name if name in schema["required"] else f"{name}?" for name in schema["properties"]]
        allowed = ", ".join([field, *(name for name in own if name != "reasoning")])
        raise ToolError(f"The call did not run. {'; '.join(problems)}. Call {tool.name}({allowed}).")
    return {**arguments, **_own_reasoning(tool, call)}


def invoke(tool: Tool, call: Call, ctx: object) -> Result:
    """Run the tool. Whatever goes wrong in it is a ToolError, for the model to read."""
    arguments = validate(tool, call)
    wanted = _parameters(tool.function).get("ctx")
    first = [ctx] if wanted and wanted.kind is wanted.POSITIONAL_ONLY else []  # which frees the name for an argument
    if wanted and not first:
        arguments["ctx"] = ctx
    try:
        value = tool.function(*first, **arguments)
        if inspect.iscoroutine(value):
            import asyncio

            value = asyncio.run(value)
    except (ToolError, PawlError) as error:
        raise ToolError(str(error)) from None
    except (Exception, SystemExit) as error:
        problem = describe(error, Path(tool.function.__code__.co_filename))
        raise ToolError(f"{tool.name} failed with {problem}. Try other arguments, or another way.") from None
    parts = value if isinstance(value, list | tuple) else [value]
    if not (images := [part for part in parts if isinstance(part, Image)]):
        return Result("Done." if value is None else _as_text(value))
    lines = [str(part) if isinstance(part, Image) else _as_text(part) for part in parts]
    if len(images) > MOST_AT_ONCE:
        lines.append(f"[Only the first {MOST_AT_ONCE} images are shown.]")
    return Result("\n".join(lines), images=images[:MOST_AT_ONCE])


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _faults(schema: dict[str, Any], arguments: dict[str, Any]) -> list[str]:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:  # the empty registry keeps a `$ref` from being fetched
        errors = list(Draft202012Validator(schema, registry=Registry()).iter_errors(arguments))
    except (Unresolvable, re.error):  # an MCP server's schema may be beyond Python, and the server checks for itself
        return []
    return [f"{'.'.join(map(str, error.path)) or 'arguments'}: {error.message}" for error in errors]


def _own_reasoning(tool: Tool, call: Call) -> dict[str, str]:
    declared = tool.schema.get("properties", {}) if tool.schema else _parameters(tool.function)
    return {"reasoning": call.reasoning} if "reasoning" in declared else {}


@cache
def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _field(parameter: str) -> str:
    return f"given_{parameter}"  # so that a parameter may be called `schema` or `json`, as pydantic's methods are


@cache
def _arguments(function: Callable[..., Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        _field(name): (str if given.annotation is given.empty else given.annotation, _default(given))
        for name, given in inspect.signature(function, eval_str=True).parameters.items()
        if name not in ("ctx", "reasoning")
    }
    config = ConfigDict(extra="forbid", alias_generator=lambda name: name.removeprefix(_field("")))
    return create_model("Arguments", __config__=config, **fields)


def _default(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default


@cache
def _docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and the notes on parameters under `Args:`."""
    text = inspect.getdoc(function) or ""
    try:
        params = docstring_parser.parse(text, docstring_parser.Style.GOOGLE).params
    except docstring_parser.ParseError:  # then the model reads all of it as it stands
        return " ".join(text.split()), {}
    notes = {each.arg_name: " ".join((each.description or "").split()) for each in params}
    return " ".join(text.partition("\nArgs:\n")[0].split()), notes


def _tidy(schema: Any) -> Any:
    """Drop what costs tokens on every call and tells the model nothing: titles, and `or null` on optional fields."""
    if isinstance(schema, list):
        return [_tidy(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if len(options := schema.get("anyOf", ())) == 2 and options[1] == {"type": "null"}:
        schema = {**{key: value for key, value in schema.items() if key != "anyOf"}, **options[0]}
    return {
        key: _tidy(value)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))
        and (key, value) not in (("default", None), ("additionalProperties", False))
    }
