"""The schema of agent.yaml, with the keys that kits bring, and its refusals in plain words."""

import json
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.kit.nearest import suggest
from pawl.kit.strict_yaml import LIMIT, Route

Schema = dict[str, Any]
SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a group of `key: value` lines",
    "null": "null",
}
BOUNDS = {"minimum": "at least", "exclusiveMinimum": "more than", "maximum": "at most"}


def load_schema(folders: Iterable[Path] = ()) -> Schema:
    """Pawl's keys, and those of each folder's settings.schema.json. No kit can redefine one of Pawl's."""
    schema: Schema = json.loads(Path(__file__).with_name("agent.schema.json").read_bytes())
    own = dict(schema["properties"])
    for path in [folder / "settings.schema.json" for folder in folders]:
        if not path.exists():
            continue
        try:
            extra = json.loads(read_text(path, LIMIT))
            Draft202012Validator.check_schema({"type": "object", "allOf": [extra]})
            schema["properties"] |= extra.get("properties", {}) | own
            schema["$defs"] = schema.get("$defs", {}) | extra.get("$defs", {})
        except (ValueError, SchemaError, AttributeError, RecursionError) as error:
            reason = getattr(error, "message", error)
            raise PawlError(f"{path} is not a JSON Schema: {reason}.", "Mend it, or remove the kit.") from None
    return schema


def defaults(schema: Schema) -> dict[str, Any]:
    found = {}
    for key, part in schema.get("properties", {}).items():
        if isinstance(part, dict) and ("default" in part or defaults(part)):
            found[key] = part["default"] if "default" in part else defaults(part)
    return found


def tidy(value: Any, schema: Any) -> Any:
    """What the writer clearly meant: `1e3` or `"5"` as a count, `no` as a switch, an empty key as absent."""
    if not isinstance(schema, dict):
        return value
    types = _types(schema)
    if isinstance(value, dict):
        parts = {key: schema.get("properties", {}).get(key, schema.get("additionalProperties")) for key in value}
        return {key: tidy(item, parts[key]) for key, item in value.items() if not _unset(item, parts[key])}
    if isinstance(value, list | tuple):
        return [tidy(item, schema.get("items")) for item in value]
    if isinstance(value, str) and {"integer", "number"} & set(types) and "string" not in types:
        value = float(value) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value) else value
    if isinstance(value, float) and value.is_integer() and "integer" in types:
        return int(value)
    if isinstance(value, str) and types in (["boolean"], ["boolean", "string"]) and value.lower() in SWITCHES:
        return SWITCHES[value.lower()]
    if isinstance(value, str) and value.strip().lower() in schema.get("enum", ()):
        return value.strip().lower()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no such number, and no comparison with NaN would ever stop a run
    return value


def validate(values: Any, schema: Schema, where: Callable[[Route], str]) -> None:
    # The empty registry keeps a `$ref` from being fetched.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        # Report a mistyped key before the required one that the typo leaves missing.
        error = min(validator.iter_errors(values), key=lambda each: each.validator == "required", default=None)
    except Unresolvable as unknown:
        raise PawlError(f"A settings.schema.json refers to {unknown.ref}.", "Define it under `$defs`.") from None
    if error:
        route, problem, fix = _explain(error)
        raise PawlError(f"{where(route)}: {problem}.", fix)


def _explain(error: ValidationError) -> tuple[Route, str, str]:
    route, value = tuple(error.absolute_path), error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    name, about = ".".join(key for key in route if isinstance(key, str)), schema.get("description", "")
    if error.validator == "additionalProperties" and isinstance(value, dict):
        known = schema.get("properties", {})
        key = next(key for key in value if key not in known)
        homes = [group for group, part in known.items() if isinstance(part, dict) and key in part.get("properties", ())]
        fix = f"It belongs under `{homes[0]}:`, indented." if homes else suggest(key, known)
        return (*route, key), f"unknown key `{key}`" + (f" in `{name}`" if name else ""), fix
    if "propertyNames" in error.schema_path and error.validator == "enum":
        return (*route, str(value)), f"unknown key `{value}` in `{name}`", suggest(str(value), rule)
    subject = f"an item of `{name}`" if route and isinstance(route[-1], int) else f"`{name}`"
    shown = json.dumps(value, ensure_ascii=False, default=str)[:80]
    if error.validator == "type":
        return route, f"{subject} must be {' or '.join(TYPES[each] for each in _types(schema))}, not {shown}", about
    if error.validator == "enum":
        choices = [choice if isinstance(choice, str) else json.dumps(choice) for choice in rule if choice is not None]
        return route, f"{subject} must be one of {', '.join(choices)}, not {shown}", suggest(str(value), choices)
    if str(error.validator) in BOUNDS:
        return route, f"{subject} must be {BOUNDS[str(error.validator)]} {rule}, not {shown}", about
    return route, f"{subject}: {error.message[:200]}", about


def _types(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def _unset(value: Any, schema: Any) -> bool:
    return value is None and isinstance(schema, dict) and "null" not in _types(schema)
