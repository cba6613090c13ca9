"""Reading the Messages API's stream of events."""

import json
from collections.abc import Iterable

from pawl.models.conversation import Block


def assemble(events: Iterable[Block]) -> Block:
    """The message that a stream's events spell out."""
    message: Block = {}
    arguments: dict[int, str] = {}
    for event in events:
        match event["type"], event.get("delta", {}):
            case "message_start", _:
                message = {**event["message"], "content": []}
            case "content_block_start", _:
                message["content"].append(event["content_block"])
            case "content_block_delta", {"partial_json": part}:
                arguments[event["index"]] = arguments.get(event["index"], "") + part
            case "content_block_delta", {"citation": citation}:
                block = message["content"][event["index"]]
                block["citations"] = [*(block.get("citations") or ()), citation]
            case "content_block_delta", delta:
                block = message["content"][event["index"]]
                for field in delta.keys() & {"text", "thinking", "signature"}:
                    block[field] = (block.get(field) or "") + delta[field]
            case "message_delta", delta:
                counted = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
                message |= {**delta, "usage": {**(message.get("usage") or {}), **counted}}
    if message.get("stop_reason") in ("tool_use", "end_turn", "pause_turn"):  # any other reply's calls never run
        for index, text in arguments.items():
            message["content"][index]["input"] = json.loads(text or "{}")
    return message
