"""The requests that the real service answers with 400, as its documentation describes them."""

import re
from collections.abc import Iterator
from itertools import groupby

from pawl.testing.prompt import Position, blocks, broken_binding, image_size, images_in, markers
from pawl.testing.turns import Json

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
OLDER_MODEL = re.compile(r"claude-(\w+-)?[34]")


def problems(request: Json, prompt: list[Position]) -> Iterator[str]:
    if not isinstance(request.get("max_tokens"), int) or request["max_tokens"] < 0:
        yield "max_tokens must be a whole number, zero or more"
    if not request["messages"] or not all(message["content"] for message in request["messages"]):
        yield "there must be a message, and each must have content"
        return
    if request["model"].startswith("claude-"):  # local servers allow all of these
        yield from _options(request)
    yield from _tools(request.get("tools") or [])
    yield from _content(prompt)
    yield from _images(prompt)
    yield from _pairs(request["messages"])
    yield from _markers(list(markers(request, prompt).values()))
    binding = (request.get("thinking") or {}).get("block_binding") or {}
    if binding.get("prefix_mismatch_behavior") != "drop_block" and (broken := broken_binding(prompt)):
        yield broken


def _options(request: Json) -> Iterator[str]:
    yield from (f"{field} is not supported" for field in ("temperature", "top_p", "top_k") if field in request)
    if OLDER_MODEL.match(request["model"]):
        return
    if (request.get("tool_choice") or {}).get("type") in ("any", "tool"):
        yield "this model does not support a forced tool_choice"
    if "budget_tokens" in (request.get("thinking") or {}):
        yield "this model does not support thinking.budget_tokens"
    last = request["messages"][-1]
    if last["role"] == "assistant" and blocks(last["content"])[-1]["type"] == "text":
        yield "this model does not support prefill: end the conversation with a user message"


def _tools(tools: list[Json]) -> Iterator[str]:
    names = [tool["name"] for tool in tools]
    yield from (f"tool name {name!r} must match {TOOL_NAME.pattern}" for name in names if not TOOL_NAME.fullmatch(name))
    if len(set(names)) < len(names):
        yield "tool names must be unique"
    if sum(bool(tool.get("strict")) for tool in tools) > 20:
        yield "at most 20 tools may be strict"


def _content(prompt: list[Position]) -> Iterator[str]:
    for section, block, *_ in prompt:
        kind = block.get("type")
        inner = block["content"] if kind == "tool_result" and isinstance(block.get("content"), list) else []
        if any(part.get("type") == "text" and not part["text"].strip() for part in [block, *inner]):
            yield "a text block must hold more than white space"
        if kind == "thinking" and not block.get("signature"):
            yield "a thinking block needs its signature"
        if kind == "tool_result" and block.get("status") and block.get("is_error"):
            yield "a tool_result may have status or is_error, not both"
        if kind == "document" and section == "assistant":
            yield "an assistant turn may not hold a document"
        if block.get("citations") and kind == "text" and section == "user":
            yield "user text may not have citations"


def _images(prompt: list[Position]) -> Iterator[str]:
    images = [image for position in prompt for image in images_in(position.block)]
    sides = [max(image_size(image)) for image in images if image["source"].get("type") == "base64"]
    if 0 in sides:
        yield "an image's data must be a picture of its media_type"
    if len(images) > 100:
        yield "a request may hold at most 100 images"
    if max(sides, default=0) > (2000 if len(images) > 20 else 8000):
        yield "image_dimensions_too_large"


def _pairs(messages: list[Json]) -> Iterator[str]:
    """Each call has its result at the start of the next turn. Neighbours of one role are one turn."""
    waiting: list[str] = []
    for role, turn in groupby(messages, lambda message: message["role"]):
        content = [block for message in turn for block in blocks(message["content"])]
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        if sorted(answered) != sorted(waiting) or (answered and role != "user"):
            yield f"each tool_use needs one tool_result in the next user message: called {waiting}, answered {answered}"
        elif any(block["type"] != "tool_result" for block in content[: len(answered)]):
            yield "tool_result blocks must come before anything else in their message"
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
    if waiting:
        yield f"each tool_use needs one tool_result in the next user message: called {waiting}, answered none"


def _markers(found: list[Json]) -> Iterator[str]:
    if len(found) > 4:
        yield f"at most 4 blocks may have cache_control; found {len(found)}"
    hours = [marker.get("ttl") == "1h" for marker in found]
    if hours != sorted(hours, reverse=True):
        yield "a cache_control with ttl 1h must come before those with ttl 5m"
