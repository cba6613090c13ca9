"""A query as a request to the Messages API."""

from pawl.models.conversation import Block
from pawl.models.provider import Query

CACHE = {"cache_control": {"type": "ephemeral"}}


def request_body(model: str, query: Query) -> Block:
    """Two cache marks: one for what all of a run's sessions share, one for this conversation so far."""
    conversation = query.conversation
    *earlier, last = conversation.messages
    if last["role"] == "user":
        last = {**last, "content": [*last["content"][:-1], {**last["content"][-1], **CACHE}]}
    return {
        "model": model,
        "max_tokens": query.max_tokens,
        "system": [{"type": "text", "text": conversation.system, **CACHE}],
        **({"tools": conversation.tools} if conversation.tools else {}),
        **({"tool_choice": {"type": "none"}} if conversation.tools and query.text_only else {}),
        **({"stop_sequences": list(query.stops)} if query.stops else {}),
        **({"output_config": {"effort": query.effort}} if query.effort else {}),
        "messages": [*earlier, last, *([{"role": "assistant", "content": query.prefill}] if query.prefill else [])],
    }
