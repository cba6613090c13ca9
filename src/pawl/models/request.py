"""A query as a request to the Messages API."""

from pawl.models.claude import effort_for, thinks_adaptively
from pawl.models.conversation import Block
from pawl.models.provider import Query

EAGER = "eager_input_streaming"
THINKING = {"type": "adaptive", "display": "summarized"}  # by default, thinking blocks come back empty


def request_body(model: str, query: Query) -> Block:
    """Two cache marks: one for what all of a run's sessions share, one for this conversation so far."""
    conversation, effort = query.conversation, effort_for(model, query.effort)
    cache = {"cache_control": {"type": "ephemeral", **({"ttl": "1h"} if query.hour_cache else {})}}
    *earlier, last = conversation.messages
    if last["role"] == "user":
        last = {**last, "content": [*last["content"][:-1], {**last["content"][-1], **cache}]}
    return {
        "model": model,
        "max_tokens": query.max_tokens,
        "system": [{"type": "text", "text": conversation.system, **cache}],
        **({"tools": conversation.tools} if conversation.tools else {}),
        **({"tool_choice": {"type": "none"}} if conversation.tools and query.text_only else {}),
        **({"stop_sequences": list(query.stops)} if query.stops else {}),
        **({"thinking": THINKING} if thinks_adaptively(model) and not query.prefill else {}),
        **({"output_config": {"effort": effort}} if effort else {}),
        "messages": [*earlier, last, *([{"role": "assistant", "content": query.prefill}] if query.prefill else [])],
    }


def eager(tools: list[Block]) -> list[Block]:
    """Otherwise the service holds each argument back until it is whole, and a long file looks like a stall."""
    return [{**tool, EAGER: True} for tool in tools]


def without_eager_tools(body: Block) -> Block:
    tools = [{key: value for key, value in tool.items() if key != EAGER} for tool in body.get("tools", ())]
    return {**body, "tools": tools} if tools else body
