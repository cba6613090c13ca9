"""Getting one whole reply out of the model: within the ceiling, and through outages."""

import random
import time
from collections.abc import Callable
from itertools import count

from pawl.core import events as e
from pawl.core.errors import Ended
from pawl.core.hooks import Note, Reply, Request
from pawl.core.tools import Call
from pawl.session.actions import Malformed
from pawl.session.halting import unless
from pawl.session.model import ModelError
from pawl.session.session import Session
from pawl.session.state import Block

FIRST_WAIT, LONGEST_WAIT, PATIENCE = 1.0, 60.0, 30 * 60.0  # seconds
WHOLE = ("end_turn", "tool_use", "stop_sequence", "pause_turn")


class Overflow(Exception):
    """The conversation no longer fits the model's window."""


def ask(session: Session, summary: bool = False) -> str:
    """One step. The reply's calls are left pending in the session's state; its text is returned."""
    prefill = "" if summary else session.dialect.prefill()
    message = _persist(session, summary, prefill)
    stop, usage = message["stop_reason"], message.get("usage", {})
    content = _content(message, prefill, str if summary else session.dialect.heard)
    text = "\n".join(block["text"] for block in content if block["type"] == "text")
    whole = stop in WHOLE and not summary  # a reply that was cut short can hold a call that only looks complete
    calls: list[Call] = []
    nudge = "Go on."
    if whole and (stop != "pause_turn" or any(block["type"] == "tool_use" for block in content)):
        try:
            calls = session.dialect.calls(content, text, session.state.steps)
        except Malformed as problem:
            nudge = session.kit.prompt("text_malformed", problem=problem)
    cost, scripted = session.runtime.model.price.cost(usage), message.get("id", "").startswith("msg_scripted_")
    listed = [call._asdict() for call in calls]
    session.record(e.ModelReplied(content if whole else [], text, listed, stop, usage, str(cost), scripted))
    if stop == "refusal":
        raise Ended("refused", f"The model refused. {text}".strip())
    if stop == "model_context_window_exceeded":
        raise Overflow(stop)
    if stop not in WHOLE and not summary:
        session.tell(Note(session.kit.prompt("cut_short", reason=stop)))
    elif whole and not calls and not (content and content[-1]["type"] == "server_tool_use"):
        session.tell(Note(nudge))  # only a turn that paused in a server's tool may be sent back unanswered
    session.fire("after_model", Reply(text, calls, stop, usage))
    return text


def _persist(session: Session, summary: bool, prefill: str) -> Block:
    model, failing_since = session.runtime.model, None
    stops = [] if summary else session.dialect.stops()
    model.open()
    for tries in count():
        intent = _reserve(session)
        try:
            body = model.body(session.state.conversation, intent.max_tokens, not summary, prefill, stops)
            return unless(session.runtime.halted, model.send, body)
        except ModelError as error:
            failing_since = failing_since or time.monotonic()
            retry = error.cure == "retry" and time.monotonic() - failing_since < PATIENCE
            backoff = FIRST_WAIT * 2 ** min(tries, 10) * random.uniform(0.75, 1)
            wait = round(min(max(backoff, error.wait), LONGEST_WAIT), 2) if retry else 0
            session.record(e.ModelFailed(str(error), intent.reserved if error.billed else "0", wait))
            if error.cure == "compact":
                raise Overflow(str(error)) from None
            if not retry:
                raise Ended("model_error", f"The model service is unusable. {error}", exit_code=4) from None
        unless(session.runtime.halted, time.sleep, wait)
    raise AssertionError


def _reserve(session: Session) -> e.ModelCalled:
    """The hooks decide what to ask for; the ledger has the last word, whichever hooks there are."""
    model, task = session.runtime.model, session.task
    request = Request(model.price, session.state.conversation.most_tokens, model.max_tokens)
    session.fire("before_model", request)
    most_tokens = session.state.conversation.most_tokens  # again, as a hook may have added a note
    if intent := session.runtime.ledger.reserve(task.id, task.feature, model.price, most_tokens, request.max_tokens):
        return session.record(intent)
    raise session.ending("cost_cap", "The next call would not fit under the cost ceiling.")


def _content(message: Block, prefill: str, heard: Callable[[str], str]) -> list[Block]:
    """The reply's blocks as they can be sent back: unknown kinds kept, blank text dropped."""
    content = [{key: value for key, value in block.items() if key != "parsed_output"} for block in message["content"]]
    if prefill and content and content[0]["type"] == "text" and not content[0]["text"].startswith(prefill.strip()):
        content[0]["text"] = prefill + content[0]["text"] + (message.get("stop_sequence") or "")
    content = [{**block, "text": heard(block["text"])} if block["type"] == "text" else block for block in content]
    content = [block for block in content if block["type"] != "text" or block["text"].strip()]
    return content if any("thinking" not in block["type"] for block in content) else []
