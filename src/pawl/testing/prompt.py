"""A request as the service reads it: a run of blocks, each of which fixes everything before it."""

import base64
import hashlib
import io
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pawl.core.images import tokens_for
from pawl.testing.turns import Json

SIGNED = "scripted."
THINKING = ("thinking", "redacted_thinking")
SHORTEST_CACHED = 512  # tokens
MOST_IMAGE_TOKENS = 4784
LOOKBACK = 20  # positions before a cache marker at which an entry is still found
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


class Position(NamedTuple):
    section: str  # tools, system, user or assistant
    block: Json
    digest: str  # of the prompt up to and with this block, leaving out thinking and cache markers
    tokens: int  # up to and with this block


def blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or [])


def text_of(content: Any) -> str:
    """All the words in some content, those in tool results too."""
    parts = (text_of(b.get("content")) if b["type"] == "tool_result" else b.get("text") for b in blocks(content))
    return "\n".join(filter(None, parts))


def images_in(block: Json) -> list[Json]:
    inner = blocks(block.get("content")) if block.get("type") == "tool_result" else [block]
    return [each for each in inner if each.get("type") == "image"]


def image_size(image: Json) -> tuple[int, int]:
    """(0, 0) unless it holds a picture of the type that it states."""
    from PIL import Image

    try:
        opened = Image.open(io.BytesIO(base64.b64decode(image["source"]["data"])))
    except (KeyError, ValueError, OSError):
        return 0, 0
    return opened.size if opened.get_format_mimetype() == image["source"].get("media_type") else (0, 0)


def count_tokens(value: Any) -> int:
    return len(_encode(value)) // 4 + 1


def plain(block: Json) -> Json:
    """Without the differences that the service ignores: cache markers, and a result's text as a string or a block."""
    kept = {key: value for key, value in block.items() if key != "cache_control"}
    if block.get("type") == "tool_result":
        kept["content"] = [plain(inner) for inner in blocks(block.get("content"))]
    return kept


def read_prompt(request: Json) -> list[Position]:
    positions, running, tokens = [], hashlib.sha256(), 0
    for section, block in _in_order(request):
        encoded = _encode(plain(block))
        images = images_in(block)
        tokens += (len(encoded) - sum(len(image["source"].get("data", "")) for image in images)) // 4 + 1
        tokens += sum(min(tokens_for(*image_size(image)), MOST_IMAGE_TOKENS) for image in images)
        if block.get("type") not in THINKING:
            running.update(f"{section}{encoded}".encode(errors="surrogatepass"))
        positions.append(Position(section, block, running.hexdigest()[:24], tokens))
    return positions


def _in_order(request: Json) -> Iterator[tuple[str, Json]]:
    tools = [tool for tool in request.get("tools") or [] if not tool.get("defer_loading")]
    yield from (("tools", tool) for tool in sorted(tools, key=lambda tool: tool.get("name", "")))
    yield from (("system", block) for block in blocks(request.get("system") or None))
    for message in request["messages"]:
        yield from ((message["role"], block) for block in blocks(message["content"]))


def signature(prompt: list[Position], mark: str) -> str:
    """Binds a new thinking block to its prompt and to the thinking block before it. It needs no memory to check."""
    earlier = _signed(prompt)
    return f"{SIGNED}{prompt[-1].digest}.{earlier[-1].digest if earlier else ''}.{mark}"


def broken_binding(prompt: list[Position]) -> str | None:
    """What has changed before a thinking block. Dropping the oldest of them, or all, is allowed."""
    previous = None
    for position in _signed(prompt):
        digest, before, _ = position.block["signature"].removeprefix(SIGNED).split(".")
        if digest != position.digest:
            return "the system prompt, the tools or the messages before a thinking block have changed"
        if previous not in (None, before):
            return "a thinking block is missing between two others"
        previous = digest
    return None


def _signed(prompt: list[Position]) -> list[Position]:
    return [position for position in prompt if position.block.get("signature", "").startswith(SIGNED)]


class Cache:
    """The prompt cache. Entries never expire."""

    def __init__(self) -> None:
        self.entries: set[tuple[str, str, str]] = set()

    def usage(self, request: Json, prompt: list[Position]) -> Json:
        """The input side of `usage`. Writes the marked prefixes, for later requests to read."""
        choice = _encode(request.get("tool_choice") or {"type": "auto"})

        def key(position: Position) -> tuple[str, str, str]:
            return request["model"], position.digest, "" if position.section in ("tools", "system") else choice

        marked = {i: marker for i, marker in markers(request, prompt).items() if prompt[i].tokens >= SHORTEST_CACHED}
        read = max((p.tokens for i in marked for p in _look_back(prompt, i) if key(p) in self.entries), default=0)
        self.entries.update(key(prompt[i]) for i in marked)
        written = max([read, *(prompt[i].tokens for i in marked)]) - read
        hour = max([read, *(prompt[i].tokens for i in marked if marked[i].get("ttl") == "1h")]) - read
        return {
            "input_tokens": prompt[-1].tokens - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_5m_input_tokens": written - hour, "ephemeral_1h_input_tokens": hour},
        }


def markers(request: Json, prompt: list[Position]) -> dict[int, Json]:
    """The cache markers by position. One at the top of the request follows the last block."""
    found = {i: p.block["cache_control"] for i, p in enumerate(prompt) if p.block.get("cache_control")}
    return {**found, len(prompt) - 1: request["cache_control"]} if request.get("cache_control") else found


def _look_back(prompt: list[Position], index: int) -> Iterator[Position]:
    left, later = LOOKBACK, None
    for position in reversed(prompt[: index + 1]):
        kind = position.block.get("type")
        if kind != later or kind not in ("tool_use", "tool_result"):  # a run of either is one position
            left -= 1
        if left < 0:
            return
        if kind not in THINKING:
            yield position
        later = kind
