"""Reading the Messages API's stream of events."""

import json
from collections.abc import Iterable
from typing import NoReturn

from pawl.models.conversation import Block


def assemble(events: Iterable[Block], message: Block) -> None:
    """Fill `message` from a stream's events. If the stream breaks, it holds what had arrived."""
    arguments: dict[int, str] = {}
    for event in events:
        match event["type"], event.get("delta", {}):
            case "message_start", _:
                usage = {**(event["message"].get("usage") or {}), "output_tokens": 0}  # only the end's count is real
                message |= {**event["message"], "content": [], "usage": usage}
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
                counted = {key: value for key, value in (event.get("usage") or {}).items() if value}
                said = {key: value for key, value in delta.items() if value is not None}
                message |= {**said, "usage": {**message["usage"], **counted}}
            case "message_stop", _:  # some gateways add a trailer that is not JSON
                break
    for index, text in arguments.items():
        if text.strip():
            message["content"][index]["input"] = parse_arguments(text)


def parse_arguments(text: str) -> Block | str:
    """A call's arguments, or the text itself if it is not a JSON object. Such a call never runs."""
    try:
        arguments = json.loads(text, parse_constant=_not_json)
    except ValueError:
        return text
    return arguments if isinstance(arguments, dict) else text


def _not_json(constant: str) -> NoReturn:
    """Python reads NaN and Infinity, but the service would refuse them when they are sent back."""
    raise ValueError(constant)
