"""Reading a reply: which of its blocks join the conversation, and which of its calls run."""

import json

from pawl.core.events import ModelReplied
from pawl.core.text import clip
from pawl.core.tools import Call
from pawl.models.actions import Malformed
from pawl.models.conversation import Block
from pawl.models.provider import Query
from pawl.models.replies import broken_call, json_error, with_unique_ids, written_call
from pawl.session.session import Session
from pawl.session.state import COMPLETE_STOPS


def read_reply(session: Session, message: Block, query: Query) -> ModelReplied:
    """The reply as the journal keeps it."""
    stop, content = message["stop_reason"], _content(session, message, query)
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    has_calls = any(block["type"] == "tool_use" for block in content)
    offered = [tool["name"] for tool in query.conversation.tools]
    calls: list[Call] = []
    problem = ""
    if query.text_only or session.compacting:
        content = []
        if has_calls or written_call(text, offered):  # the words introduce a call, and are not what was asked for
            text = ""
    elif stop not in COMPLETE_STOPS:  # it can hold a call that only looks complete
        content = []
        problem = session.kit.prompt("cut_short", reason=stop)
    elif broken := broken_call(content):  # the service would refuse to be sent it back
        content = []
        given = broken.get("input")
        arguments = session.masks.mask(given if isinstance(given, str) else json.dumps(given))
        error = json_error(arguments)
        problem = session.kit.prompt("call_not_json", tool=broken["name"], error=error, arguments=clip(arguments, 600))
    elif not has_calls and (tool := written_call(text, offered)):
        problem = session.kit.prompt("call_as_text", tool=tool)
    elif stop != "pause_turn" or has_calls:
        try:
            calls = session.dialect.calls(content, text, session.state.steps)
        except Malformed as malformed:
            problem = session.kit.prompt("text_malformed", problem=malformed)
    elif not content or content[-1]["type"] != "server_tool_use":  # only that may be sent back unanswered
        problem = "Your reply paused before any call. Go on."
    usage = message.get("usage", {})
    return ModelReplied(content, text, [call._asdict() for call in calls], stop, usage, "0", problem=problem)


def _content(session: Session, message: Block, query: Query) -> list[Block]:
    """The reply's blocks as they can be sent back: unknown kinds kept, blank text dropped."""
    content, prefill = with_unique_ids(message["content"], query.conversation.call_ids), query.prefill
    if prefill and content and content[0]["type"] == "text" and not content[0]["text"].startswith(prefill.strip()):
        content[0] = {**content[0], "text": prefill + content[0]["text"] + (message.get("stop_sequence") or "")}
    if not (query.text_only or session.compacting):
        trim = session.dialect.trim
        content = [{**block, "text": trim(block["text"])} if block["type"] == "text" else block for block in content]
    content = [block for block in content if block["type"] != "text" or block["text"].strip()]
    return content if any("thinking" not in block["type"] for block in content) else []
