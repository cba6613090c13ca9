"""The names that a model goes by, and the efforts that it can be asked for."""

import re

ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}
EFFORTS = ("low", "medium", "high", "xhigh", "max")
CLOUD_ID = r"(?:(?:[a-z-]+\.)?anthropic\.)?(claude-[a-z0-9-]+?)(?:@\d{8}|-v\d(?::\d)?)?"


def full_name(model: str) -> str:
    return ALIASES.get(model.lower(), model)


def plain_name(model: str) -> str:
    """Without what Bedrock and Vertex add to a Claude model's name, as in `us.anthropic.claude-sonnet-5-v1:0`."""
    found = re.fullmatch(CLOUD_ID, full_name(model))
    return found[1] if found else model
