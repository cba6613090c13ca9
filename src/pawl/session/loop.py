"""The inner loop. It has no exit of its own: a tool, a hook or the ledger ends it by raising `Ended`."""

from typing import NoReturn

from pawl.core.errors import Ended
from pawl.core.hooks import Note, Reply, Request
from pawl.models.claude import has_hour_cache
from pawl.models.metered import OverBudget, metered
from pawl.models.provider import ModelError, Query
from pawl.models.refusals import Refusal
from pawl.session.compaction import is_full, output_room, recover_from_overflow, restart, try_afresh
from pawl.session.refusals import refused
from pawl.session.reply import read_reply
from pawl.session.session import Session
from pawl.session.steering import hear_user

MOST_CUT_REPLIES = 3  # in a row
SLOW_SUITE = 240  # seconds; with the reply before it, such a test run outlasts the five-minute cache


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
    """Forbidding calls loses the cache of the whole conversation, so that is kept for the second try."""
    session.tell(Note(session.kit.prompt("summarise")))
    session.compacting = True
    try:
        summary = step(session) or step(session, forbid_calls=True)
    finally:
        session.compacting = False
    if not summary:
        session.journal.notice("warning: The model wrote no summary, so it goes on from its last one.", session.id)
    restart(session, summary or session.state.summary)


def step(session: Session, forbid_calls: bool = False) -> str:
    """One reply. Its calls are left pending in the session's state, and its text is returned."""
    try:
        reply = metered(
            session.assignment.provider,
            session.account,
            lambda: _query(session, forbid_calls),
            lambda message, query: read_reply(session, message, query),
        )
    except OverBudget:
        raise session.ending("cost_cap", "The next call would not fit under the cost ceiling.") from None
    except Refusal as refusal:
        raise refused(session, refusal) from None
    except ModelError as error:
        if error.cure == "compact":
            raise Overflow(str(error)) from None
        raise Ended("model_error", f"The model service is unusable. {error}", exit_code=4) from None
    if reply.stop_reason == "model_context_window_exceeded":
        raise Overflow(reply.stop_reason)
    if session.state.cut_replies >= MOST_CUT_REPLIES:
        cut = f"{MOST_CUT_REPLIES} replies in a row were cut short ({reply.stop_reason})."
        raise Ended("cut_short", f"{cut} Raise max_output_tokens or the ceilings, or lower effort.")
    session.tell(Note(reply.problem))
    calls, problems = list(session.state.pending), session.state.problems
    session.fire("after_model", Reply(reply.text, calls, reply.stop_reason, reply.usage, problems))
    return reply.text


def _query(session: Session, forbid_calls: bool) -> Query:
    """Hooks may lower `max_tokens`. The ledger then enforces the ceilings, whichever hooks there are."""
    provider, conversation, dialect = session.assignment.provider, session.state.conversation, session.dialect
    hour_cache = session.assignment.suite_seconds >= SLOW_SUITE and has_hour_cache(provider.name)
    price = provider.price.cached_for_an_hour() if hour_cache else provider.price
    if not session.compacting:
        hear_user(session)
    request = Request(price, conversation.most_tokens, output_room(session), text_only=session.compacting)
    session.fire("before_model", request)
    query = Query(conversation, request.max_tokens, effort=session.settings["effort"], hour_cache=hour_cache)
    if session.compacting:
        return query._replace(text_only=forbid_calls)
    if request.text_only:
        return query._replace(text_only=True)
    return query._replace(prefill=dialect.prefill(), stops=dialect.stops())
