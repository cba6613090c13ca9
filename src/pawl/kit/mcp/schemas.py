"""An MCP tool's parameters, in a form that the model service takes."""

import json
import re
from typing import Any

Schema = dict[str, Any]
COMBINERS = ("allOf", "oneOf", "anyOf")  # the model service refuses these at the top
DEEPEST = 6  # alternatives within alternatives; a `$ref` can lead in a circle


def schema_problem(schema: Schema) -> str | None:
    """One schema that the model service refuses would fail every request."""
    from jsonschema import Draft202012Validator

    if error := next(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema), None):
        return f"its schema is not valid ({error.message[:200]})"
    odd = [name for name in flatten(schema)[0]["properties"] if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)]
    return f"a model cannot be given a parameter called {odd[0]!r}" if odd else None


def flatten(schema: Schema) -> tuple[Schema, str]:
    """One object with the parameters of every alternative, and a sentence on which go together.

    It accepts more than `schema` does. The server checks the rest.
    """
    schema = _with_lasting_references(schema)
    flat = {key: value for key, value in schema.items() if key not in ("$schema", "$ref", *COMBINERS)}
    flat |= {"type": "object", **_merged(schema, schema, 0)}
    choices = [_merged(each, schema, 1) for key in ("oneOf", "anyOf") for each in schema.get(key, ())]
    forms = [" and ".join(_shown(name, each) for name in each["required"]) for each in choices]
    return flat, f" Give {', or '.join(forms)}." if all(forms) and len(set(forms)) > 1 else ""


def _with_lasting_references(schema: Schema) -> Schema:
    """A `$ref` into the alternatives would lead nowhere once they are gone, so it is given a copy under `$defs`."""
    for key in [key for key in COMBINERS if key in schema and f'"#/{key}/' in json.dumps(schema)]:
        copied = schema | {"$defs": {**schema.get("$defs", {}), key: {key: schema[key]}}}
        schema = json.loads(json.dumps(copied).replace(f'"#/{key}/', f'"#/$defs/{key}/{key}/'))
    return schema


def _merged(part: Any, whole: Schema, depth: int) -> Schema:
    if not isinstance(part, dict) or depth > DEEPEST:
        return {"properties": {}, "required": []}
    properties, required = dict(part.get("properties", {})), list(part.get("required", ()))
    always = [*part.get("allOf", ()), _referred(part, whole)]
    for group in [*([each] for each in always if each), part.get("oneOf", ()), part.get("anyOf", ())]:
        choices = [_merged(each, whole, depth + 1) for each in group]
        for name in dict.fromkeys(name for choice in choices for name in choice["properties"]):
            properties.setdefault(name, _either([c["properties"][name] for c in choices if name in c["properties"]]))
        named = [name for choice in choices for name in choice["required"]]
        required += [name for name in named if all(name in choice["required"] for choice in choices)]
    return {"properties": properties, "required": list(dict.fromkeys(required))}


def _referred(part: Schema, whole: Schema) -> Any:
    found = re.fullmatch(r"#/(\$defs|definitions)/([^/]+)", part.get("$ref", ""))
    return found and whole.get(found[1], {}).get(found[2])


def _either(schemas: list[Any]) -> Any:
    distinct = list({json.dumps(each, sort_keys=True): each for each in schemas}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _shown(name: str, choice: Schema) -> str:
    match choice["properties"].get(name):
        case {"const": value} | {"enum": [value]}:
            return f"{name}={json.dumps(value)}"
    return name
