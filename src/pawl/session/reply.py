"""Reading a reply: which of its blocks join the conversation, and which of its calls run."""

from pawl.core.events import ModelReplied
from pawl.core.text import clip
from pawl.core.tools import Call
from pawl.models.actions import Malformed
from pawl.models.conversation import Block
from pawl.models.provider import Query
from pawl.models.replies import broken_call, with_unique_ids, written_call
from pawl.session.session import Session
from pawl.session.state import COMPLETE_STOPS


def read_reply(session: Session, message: Block, query: Query, notes: list[str]) -> ModelReplied:
    """The reply as the journal keeps it. What the model must be told about it is added to `notes`."""
    stop, content = message["stop_reason"], _content(session, message, query)
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    has_calls = any(block["type"] == "tool_use" for block in content)
    offered = [tool["name"] for tool in query.conversation.tools]
    calls: list[Call] = []
    if query.text_only or session.compacting:
        content = []
        if has_calls or written_call(text, offered):  # the words introduce a call, and are not what was asked for
            text = ""
    elif stop not in COMPLETE_STOPS:  # it can hold a call that only looks complete
        content = []
        notes.append(session.kit.prompt("cut_short", reason=stop))
    elif broken := broken_call(content):  # the service would refuse to be sent it back
        content = []
        arguments = clip(str(broken.get("input")), 600)
        notes.append(session.kit.prompt("call_not_json", tool=broken["name"], arguments=arguments))
    elif not has_calls and (tool := written_call(text, offered)):
        notes.append(session.kit.prompt("call_as_text", tool=tool))
    elif stop != "pause_turn" or has_calls:
        try:
            calls = session.dialect.calls(content, text, session.state.steps)
        except Malformed as problem:
            notes.append(session.kit.prompt("text_malformed", problem=problem))
    elif not content or content[-1]["type"] != "server_tool_use":  # only that may be sent back unanswered
        notes.append("Go on.")
    return ModelReplied(content, text, [call._asdict() for call in calls], stop, message.get("usage", {}), "0")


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
