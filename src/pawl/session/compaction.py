"""Starting a conversation afresh. Editing the old one would break its cache and its thinking blocks."""

import json
import re

from pawl.core.errors import Ended
from pawl.core.events import Restarted
from pawl.core.text import clip
from pawl.models.conversation import FRAMING
from pawl.session.session import Session

FULL = 0.8  # of the window
RECENT = 0.15  # of the window, for the last turns
CHARACTERS_PER_TOKEN = 3
SHORTEST_REPLY = 1024  # tokens
STATED_WINDOW = re.compile(r"(?:maximum context length is |available context size \(|tokens > )(\d+)")


def is_full(session: Session) -> bool:
    """A conversation that starts out nearly full is given some room all the same: compacting it would free none."""
    conversation, window = session.state.conversation, session.assignment.provider.window
    is_long = conversation.tokens > max(window * FULL, conversation.opening + window * RECENT)
    return conversation.replies > 0 and (is_long or conversation.image_load > FULL)


def output_room(session: Session) -> int:
    """The longest reply to ask for. Some servers count it against the window, whether or not it is used."""
    provider = session.assignment.provider
    room = max(provider.window - session.state.conversation.tokens - FRAMING, SHORTEST_REPLY)
    return min(session.settings["max_output_tokens"] or provider.max_tokens, room)


def recover_from_overflow(session: Session, error: str) -> None:
    """There is no room left to ask for a summary, so the last one and the recent turns must do."""
    conversation, provider = session.state.conversation, session.assignment.provider
    if not conversation.replies and session.journal.last(Restarted, session.id):
        raise Ended("model_error", f"The task alone does not fit the model's window. {error}")
    if (stated := STATED_WINDOW.search(error)) and int(stated[1]) < provider.window:
        provider.window = int(stated[1])
    elif conversation.replies:
        provider.window = min(provider.window, max(conversation.tokens, 2 * conversation.opening))
    restart(session, session.state.summary)


def try_afresh(session: Session) -> None:
    """Only the task again, and then how the last try failed: in that order, the task is read from the cache."""
    failed = [result.text for _, result in session.state.history[-1:] if result.is_error]
    retry = "held_out_direct_retry" if session.assignment.role == "held_out" else "direct_retry"
    failure = [session.kit.prompt(retry, failure=clip(text, 600)) for text in failed]
    session.record(Restarted("\n\n".join([*_task_and_notes(session), *failure])))


def restart(session: Session, summary: str) -> None:
    room = int(session.assignment.provider.window * RECENT * CHARACTERS_PER_TOKEN)
    turns: list[str] = []
    for call, result in reversed(session.state.history):
        arguments = clip(json.dumps(call.arguments, ensure_ascii=False), 500)
        turn = f"{call.name} {arguments}\n{clip(result.text, max(room // 2, 200) if turns else room - 600)}"
        room -= len(turn)
        if room < 0:
            break
        turns.insert(0, turn)
    carried = session.kit.prompt("compacted", summary=summary or "(none)", recent="\n\n".join(turns))
    session.record(Restarted("\n\n".join([*_task_and_notes(session), carried]), summary))


def _task_and_notes(session: Session) -> list[str]:
    """The task, then the rules, skills and scratchpad, word for word."""
    return [*session.state.prompts, *session.state.kept.values()]
