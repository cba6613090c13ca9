"""The inner loop. It has no exit of its own: a tool, a hook or the ledger ends it by raising `Ended`."""

from typing import NoReturn

from pawl.core.errors import Ended
from pawl.core.events import ModelReplied
from pawl.core.hooks import Note, Reply, Request
from pawl.core.tools import Call
from pawl.models.actions import Malformed
from pawl.models.conversation import Block
from pawl.models.metered import OverBudget, metered
from pawl.models.provider import ModelError, Query
from pawl.session.compaction import is_full, recover_from_overflow, restart, try_afresh
from pawl.session.session import Session

WHOLE = ("end_turn", "tool_use", "stop_sequence", "pause_turn")  # a reply that stops for another reason is cut short


class Overflow(Exception):
    """The conversation no longer fits the model's window."""


def drive(session: Session) -> NoReturn:
    """All that it knows is in the session's state, so the same loop starts a session and resumes one."""
    state = session.state
    while True:
        while state.pending:
            session.use(state.pending[0])
        try:
            if session.dialect.fresh_tries and state.conversation.replies:
                try_afresh(session)
            elif is_full(session):
                compact(session)
            step(session)
        except Overflow as overflow:
            recover_from_overflow(session, str(overflow))


def compact(session: Session) -> None:
    session.tell(Note(session.kit.prompt("summarise")))
    session.compacting = True
    try:
        restart(session, step(session))
    finally:
        session.compacting = False


def step(session: Session) -> str:
    """One reply. Its calls are left pending in the session's state, and its text is returned."""
    notes: list[str] = []
    try:
        reply = metered(
            session.assignment.provider,
            session.account,
            lambda: _query(session),
            lambda message, query: _read(session, message, query, notes),
        )
    except OverBudget:
        raise session.ending("cost_cap", "The next call would not fit under the cost ceiling.") from None
    except ModelError as error:
        if error.cure == "compact":
            raise Overflow(str(error)) from None
        raise Ended("model_error", f"The model service is unusable. {error}", exit_code=4) from None
    if reply.stop_reason == "refusal":
        raise Ended("refused", f"The model refused. {reply.text}".strip())
    if reply.stop_reason == "model_context_window_exceeded":
        raise Overflow(reply.stop_reason)
    for note in notes:
        session.tell(Note(note))
    session.fire("after_model", Reply(reply.text, list(session.state.pending), reply.stop_reason, reply.usage))
    return reply.text


def _query(session: Session) -> Query:
    """The hooks decide what to ask for. The ledger has the last word, whichever hooks there are."""
    provider, conversation, dialect = session.assignment.provider, session.state.conversation, session.dialect
    request = Request(provider.price, conversation.most_tokens, provider.max_tokens, text_only=session.compacting)
    session.fire("before_model", request)
    query = Query(conversation, request.max_tokens, request.text_only, effort=session.settings["effort"])
    return query if request.text_only else query._replace(prefill=dialect.prefill(), stops=dialect.stops())


def _read(session: Session, message: Block, query: Query, notes: list[str]) -> ModelReplied:
    """The reply as the journal keeps it. What the model must be told about it is added to `notes`."""
    stop, content = message["stop_reason"], _content(session, message, query)
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    calls: list[Call] = []
    if query.text_only:
        content = []
    elif stop not in WHOLE:  # it can hold a call that only looks complete
        content = []
        notes.append(session.kit.prompt("cut_short", reason=stop))
    elif stop != "pause_turn" or any(block["type"] == "tool_use" for block in content):
        try:
            calls = session.dialect.calls(content, text, session.state.steps)
        except Malformed as problem:
            notes.append(session.kit.prompt("text_malformed", problem=problem))
    elif not content or content[-1]["type"] != "server_tool_use":  # only that may be sent back unanswered
        notes.append("Go on.")
    return ModelReplied(content, text, [call._asdict() for call in calls], stop, message.get("usage", {}), "0")


def _content(session: Session, message: Block, query: Query) -> list[Block]:
    """The reply's blocks as they can be sent back: unknown kinds kept, blank text dropped."""
    content, prefill = list(message["content"]), query.prefill
    if prefill and content and content[0]["type"] == "text" and not content[0]["text"].startswith(prefill.strip()):
        content[0] = {**content[0], "text": prefill + content[0]["text"] + (message.get("stop_sequence") or "")}
    if not query.text_only:
        trim = session.dialect.trim
        content = [{**block, "text": trim(block["text"])} if block["type"] == "text" else block for block in content]
    content = [block for block in content if block["type"] != "text" or block["text"].strip()]
    return content if any("thinking" not in block["type"] for block in content) else []
