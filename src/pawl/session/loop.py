"""The inner loop. It has no exit of its own: a tool, a hook or the ledger ends it by raising `Ended`."""

from typing import NoReturn

from pawl.session.asking import Overflow, ask
from pawl.session.compaction import compact, is_full, recover_from, try_afresh
from pawl.session.planning import holds, owed, think
from pawl.session.session import Session


def converse(session: Session) -> NoReturn:
    """All that it knows is in the session's state, so the same loop starts a session and resumes one."""
    state = session.state
    while True:
        while state.pending:
            if not holds(session, state.pending[0]):
                session.use(state.pending[0])
        try:
            if session.dialect.fresh_tries and state.conversation.replies:
                try_afresh(session)
            elif is_full(session):
                compact(session)
            if about := owed(session):
                think(session, about)
            else:
                ask(session)
        except Overflow as overflow:
            recover_from(overflow, session)
