"""What gateways and small models get wrong in a reply's tool calls."""

import json
import re
from collections.abc import Collection

from pawl.models.conversation import Block

# The forms that models are trained to call tools in, which arrive as text when a server does not parse them.
WRITTEN_CALL = re.compile(
    r"""<(?:\w+:)?invoke\ name="([\w.-]+)"
    | <function=([\w.-]+)
    | (?:<tool_call>|\[TOOL_CALLS\])\s*([\w.-]+)
    | \{\s*"(?:name|tool)":\s*"([\w.-]+)",\s*"(?:arguments|parameters|input|args)":""",
    re.VERBOSE,
)
STRICT = json.JSONDecoder()


def written_call(text: str, tools: Collection[str]) -> str | None:
    """The tool whose call `text` spells out."""
    return next((name for names in WRITTEN_CALL.findall(text) for name in names if name in tools), None)


def broken_call(content: list[Block]) -> Block | None:
    """The first call whose arguments are not a JSON object."""
    calls = (block for block in content if block["type"].endswith("tool_use"))
    return next((call for call in calls if not isinstance(call.get("input"), dict)), None)


def json_error(text: str, decoder: json.JSONDecoder = STRICT) -> str:
    """Why `text` is not a JSON object, and where."""
    try:
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        before, after = text[max(error.pos - 40, 0) : error.pos], text[error.pos : error.pos + 20]
        place = f"line {error.lineno}, column {error.colno}"
        marked = f"{before}<HERE>{after}".replace("\n", "<line end>").replace("\t", "<tab>")
        return f"{error.msg.removesuffix(' at')} at {place}: {marked}"
    except (ValueError, RecursionError):
        return "They nest too deeply, or hold too long a number."
    return "JSON has no NaN or Infinity." if isinstance(value, dict) else "They must be named, between { and }."


def with_unique_ids(content: list[Block], used: Collection[str]) -> list[Block]:
    """A result finds its call by id, and some servers give every call the same one, or none."""
    taken, blocks = set(used), []
    for block in content:
        if block["type"] == "tool_use":
            id, number = block.get("id"), len(taken)
            while not id or id in taken:
                id, number = f"call{number:05}", number + 1
            taken.add(id)
            block = {**block, "id": id}
        blocks.append(block)
    return blocks
