"""A session from start to end, whoever does its work."""

from collections.abc import Callable

from pawl.core.errors import Ended
from pawl.core.events import SessionEnded
from pawl.engines.claude_code.engine import run_claude
from pawl.engines.command import run_command
from pawl.engines.handover import take_over
from pawl.session.loop import converse
from pawl.session.session import Session
from pawl.session.task import Task

ENGINES: dict[str, Callable[[Session], None]] = {"api": converse, "claude-code": run_claude, "command": run_command}


def work(task: Task, engine: Callable[[Session], None] | None = None) -> SessionEnded:
    """A session that the journal shows as over is not repeated. One that stops the whole run raises `Ended`."""
    if (earlier := task.runtime.journal.last(SessionEnded, task.id)) and earlier.exit_code is None:
        return earlier
    session = Session(task, work)
    ended = SessionEnded("interrupted", "Pawl stopped on an error.", exit_code=2)
    try:
        engine = engine or ENGINES[task.runtime.settings["engine"]]
        if engine in (run_claude, run_command):
            take_over(session)
        session.open()
        engine(session)
    except Ended as end:
        ended = SessionEnded(end.stop, end.message, end.exit_code)
        if end.exit_code is not None:
            raise
    finally:
        _close(session, ended)
    return ended


def _close(session: Session, ended: SessionEnded) -> None:
    session.resources.close()
    session.runtime.ledger.write_off(session.task.id)
    session.task.settle(session, ended)
    session.record(ended)
    session.task.release()
    if session.task.feature and not session.task.parent:  # one ask's answer is no business of the next
        session.ctx.memory.record(session.task.feature, ended.stop, ended.message)
    session.fire("session_end")
