"""The name under which a model is offered `reasoning`, the one line that says what a call is for.

Claude's service may take a field of that name as a request for the model's private reasoning, and refuse it. Pawl has
no use for that reasoning, so it asks Claude for the call's `purpose`.
"""

import re
from collections.abc import Mapping
from typing import Any

from pawl.core.tools import Call
from pawl.models.conversation import Block

CLAUDE = re.compile(r"claude|anthropic|\b(haiku|sonnet|opus|fable|mythos)\b", re.IGNORECASE)
ONLY_CLAUDE = ("bedrock", "vertex")  # there a model's id may be an ARN, which does not name the model


def is_claude(model: str, settings: Mapping[str, Any]) -> bool:
    return settings.get("provider") in ONLY_CLAUDE or bool(CLAUDE.search(model))


def purpose_field(tool: Block | None) -> str:
    """A tool may have a `purpose` parameter of its own, which keeps its name."""
    name = "purpose"
    while tool and name in tool["input_schema"]["properties"]:
        name = f"call_{name}"
    return name


def with_purpose(tool: Block) -> Block:
    schema, name = tool["input_schema"], purpose_field(tool)
    field = {"type": "string"} if name == "purpose" else {"type": "string", "description": "What this call is for."}
    others = {key: value for key, value in schema["properties"].items() if key != "reasoning"}
    required = [name if key == "reasoning" else key for key in schema["required"]]
    return {**tool, "input_schema": {**schema, "properties": {name: field, **others}, "required": required}}


def read_call(id: str, name: str, given: object, tools: list[Block]) -> Call:
    """Either name is accepted from any model, since a script or a resumed conversation may use the other."""
    arguments = dict(given) if isinstance(given, dict) else {}
    field = purpose_field(next((tool for tool in tools if tool["name"] == name), None))
    lines = [arguments.pop(key, "") for key in (field, "reasoning")]
    return Call(id, name, arguments, next((line for line in lines if isinstance(line, str) and line.strip()), ""))
