"""Translating between the Messages API's blocks, which the journal keeps, and OpenAI's Responses API."""

import hashlib
import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pawl.models.conversation import Block, Conversation
from pawl.models.provider import ModelError, Query
from pawl.models.stream import parse_arguments

SIGNATURE_PREFIX = "openai"  # a thinking block's signature is "openai ITEM_ID ENCRYPTED_CONTENT"
SCHEMA_MAPS = {"properties", "patternProperties", "$defs", "definitions"}  # keywords that hold schemas by name
SUBSCHEMAS = {"items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"}


def request_of(model: str, query: Query) -> Block:
    """Nothing is stored at the service, so each request carries the whole conversation."""
    conversation = query.conversation
    return {
        "model": model,
        "max_output_tokens": query.max_tokens,
        "store": False,
        "service_tier": "default",  # a project's own default may be a tier that costs more than the price table says
        "instructions": conversation.system,
        **({"tools": [_tool(tool) for tool in conversation.tools]} if conversation.tools else {}),
        **({"tool_choice": "none"} if conversation.tools and query.text_only else {}),
        **({"reasoning": {"effort": query.effort}} if query.effort else {}),
        "input": [item for message in conversation.messages for item in _input(message)],
    }


def cache_key(conversation: Conversation) -> str:
    """Sessions that continue one conversation open with the same task, so they reach the same cache."""
    return hashlib.sha256(conversation.messages[0]["content"][0]["text"].encode()).hexdigest()[:32]


def _input(message: Block) -> Iterator[Block]:
    """A user's blocks stay one message, because the service looks only 20 messages back for a cached prefix."""
    role = message["role"]
    for are_parts, blocks in groupby(message["content"], lambda block: block["type"] in ("text", "image")):
        if are_parts and role == "user":
            yield {"role": role, "content": [_part(block) for block in blocks]}
        else:
            yield from (item for block in blocks for item in _items(role, block))


def _tool(tool: Block) -> Block:
    """Strict mode would make every parameter required."""
    if "input_schema" not in tool:
        raise ModelError("none", f"The server-side {tool['name']} is Anthropic's; `provider: openai` lacks it.")
    described = {"name": tool["name"], "description": tool.get("description", "")}
    return {"type": "function", "strict": False, **described, "parameters": _with_items(tool["input_schema"])}


def _with_items(schema: Any) -> Any:
    """One array without `items`, as an MCP server's tool may have, fails the whole request. `{}` allows anything."""
    if isinstance(schema, list):
        return [_with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    filled = dict(schema)
    for key in schema.keys() & SCHEMA_MAPS:
        filled[key] = {name: _with_items(each) for name, each in schema[key].items()}
    for key in schema.keys() & SUBSCHEMAS:
        filled[key] = _with_items(schema[key])
    if "array" in schema.get("type", ""):  # one type, or a list of them
        filled.setdefault("items", {})
    return filled


def _items(role: str, block: Block) -> Iterator[Block]:
    """Another service's own blocks, as in a run that began there, are left out."""
    match block["type"]:
        case "text":
            yield {"role": role, "content": block["text"], **({"phase": block["phase"]} if "phase" in block else {})}
        case "tool_use":
            arguments = json.dumps(block["input"], ensure_ascii=False)
            yield {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
        case "tool_result":
            yield {"type": "function_call_output", "call_id": block["tool_use_id"], "output": _output(block)}
        case "thinking" if block["signature"].startswith(f"{SIGNATURE_PREFIX} "):
            _, id, encrypted = block["signature"].split(" ", 2)
            summary = [{"type": "summary_text", "text": block["thinking"]}] if block["thinking"] else []
            yield {"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypted}


def _output(result: Block) -> str | list[Block]:
    """The Responses API has no flag for a call that failed."""
    content, mark = result["content"], "Error:\n" if result.get("is_error") else ""
    if isinstance(content, str):
        return mark + content
    return [_part(block) for block in ([{"type": "text", "text": mark}, *content] if mark else content)]


def _part(block: Block) -> Block:
    if block["type"] == "image":
        address = "data:{media_type};base64,{data}".format(**block["source"])
        return {"type": "input_image", "image_url": address, "detail": "auto"}
    return {"type": "input_text", "text": block["text"]}


def message_of(response: Block) -> Block:
    """A response that has ended, as a Messages API message."""
    items = response.get("output") or []
    content = [block for item in items for block in _blocks(item)]
    message = {"id": response.get("id", ""), "content": content, "usage": usage_of(response)}
    parts = (part for item in items if item["type"] == "message" for part in item["content"])
    if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
        return message | {"stop_reason": "refusal", "stop_details": {"explanation": " ".join(refusals)}}
    if response["status"] == "completed":
        return message | {"stop_reason": "tool_use" if any(b["type"] == "tool_use" for b in content) else "end_turn"}
    reason = (response.get("incomplete_details") or {}).get("reason") or "max_output_tokens"
    if reason == "content_filter":
        details = {"category": reason, "explanation": "A content filter stopped the reply."}
        return message | {"stop_reason": "refusal", "stop_details": details}
    return message | {"stop_reason": "max_tokens" if reason == "max_output_tokens" else reason}


def _blocks(item: Block) -> Iterator[Block]:
    match item["type"]:
        case "reasoning":
            summary = "\n\n".join(part["text"] for part in item.get("summary") or ())
            encrypted = item.get("encrypted_content")
            signature = f"{SIGNATURE_PREFIX} {item['id']} {encrypted}" if encrypted else ""
            yield {"type": "thinking", "thinking": summary, "signature": signature}
        case "message":  # `phase` tells a remark between calls from the answer, and has to be sent back
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            texts = (part["text"] for part in item["content"] if part["type"] == "output_text")
            yield from ({"type": "text", "text": text, **phase} for text in texts)
        case "function_call":
            arguments = parse_arguments(item["arguments"] or "{}")
            yield {"type": "tool_use", "id": item.get("call_id"), "name": item["name"], "input": arguments}


def usage_of(response: Block) -> Block:
    """OpenAI's count of input includes the cached tokens; Anthropic's does not."""
    usage = response.get("usage") or {}
    details = usage.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return {
        "input_tokens": max(0, (usage.get("input_tokens") or 0) - read - written),
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage.get("output_tokens") or 0,
    }
