"""A session from start to end, whoever does its work."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from pawl.core.errors import Ended, PawlError
from pawl.core.events import SessionEnded, SessionStarted
from pawl.core.hooks import Context
from pawl.core.journal import Journal
from pawl.engines.claude_code.engine import run_claude
from pawl.engines.command import run_command
from pawl.engines.handover import Handover
from pawl.kit.load import Kit
from pawl.kit.tools import definition
from pawl.memory import lessons
from pawl.memory.memory import Memory
from pawl.models.dialects import Direct, Native, Plain, Text
from pawl.models.purpose import is_claude
from pawl.session.assignment import Assignment, in_users_tree
from pawl.session.context import ToolContext
from pawl.session.loop import drive
from pawl.session.refusals import stay_refused
from pawl.session.runtime import Runtime
from pawl.session.session import Session
from pawl.workspace.checkout import Checkout

Engine = Callable[[Session], None]
ENGINES: dict[str, Engine] = {"api": drive, "claude-code": run_claude, "command": run_command}


def run_session(runtime: Runtime, assignment: Assignment, engine: Engine | None = None) -> SessionEnded:
    """A session that the journal shows as over is not repeated. One that stops the whole run raises `Ended`."""
    if ended := recorded_end(runtime, assignment.id):
        return ended
    session = new_session(runtime, assignment)
    ended = SessionEnded("interrupted", "Pawl stopped on an error.", exit_code=2)
    try:
        stay_refused(session)
        session.open()
        (engine or ENGINES[assignment.settings["engine"]])(session)
    except Ended as end:
        ended = SessionEnded(end.stop, end.message, end.exit_code)
        if end.exit_code is not None:
            raise
    finally:
        _close(session, ended)
    return ended


def recorded_end(runtime: Runtime, session: str) -> SessionEnded | None:
    ended = runtime.journal.last(SessionEnded, session)
    return ended if ended and ended.exit_code is None else None


def new_session(runtime: Runtime, assignment: Assignment) -> Session:
    if not assignment.settings.engine.is_pawls and assignment.earlier:
        raise PawlError("Only `engine: api` can go on with a thread.", "Leave out --thread, or add `--engine api`.")
    context = partial(ToolContext, spawn=partial(run_session, runtime))
    return Session(runtime, assignment, _dialect(runtime, assignment), context)


@contextmanager
def context_without_a_model(kit: Kit, checkout: Checkout) -> Iterator[Context]:
    """For a kit's stages, where no session has made the claim."""
    runtime = Runtime.of(kit, Journal())
    assignment = in_users_tree(runtime, "prove", "prove", "", [], checkout.root, checkout.settings.sandbox)
    session = new_session(runtime, assignment)
    with closing(session.resources):
        yield session.ctx


def _dialect(runtime: Runtime, assignment: Assignment) -> Native:
    """A local server may drop tools without a word, so there text is the default."""
    kit, settings, local = runtime.kit, assignment.settings, assignment.provider.local
    tools = [definition(tool) for tool in assignment.tools]
    if not settings.engine.is_pawls:
        return Handover(kit, tools, assignment.changes, whole_answer=not (assignment.feature and assignment.final))
    tools = [definition(tool) for tool in assignment.declared] or tools
    if assignment.files:
        return Direct(kit, assignment.files, local)
    if settings["architecture"] == "direct" and [tool["name"] for tool in tools] == ["complete_task"]:
        return Plain(kit, [], local)
    events = [*assignment.earlier, *runtime.journal.sessions.get(assignment.id, [])]
    if begun := next((event for event in events if isinstance(event, SessionStarted)), None):
        as_text = not begun.tools  # a conversation goes on as it began
    else:
        as_text = local if settings["tool_calls"] == "auto" else settings["tool_calls"] == "text"
    claude = not local and is_claude(assignment.provider.name, settings.values)
    return Text(kit, tools, local, claude) if as_text else Native(kit, tools, local, claude)


def _close(session: Session, ended: SessionEnded) -> None:
    assignment = session.assignment
    session.resources.close()
    session.runtime.ledger.write_off(session.id)
    memory = Memory(assignment.root, assignment.settings["agent"])
    has_memory = assignment.feature and ended.exit_code is None and memory.folder.exists()
    written = memory.written(assignment.feature, assignment.changes()) if has_memory else []
    if assignment.root.is_dir():
        session.obey(assignment.finish(ended), "session_end")
    for lesson in written if ended.has_failed else []:
        lessons.keep(assignment.root, lesson)
    session.record(ended)
    if assignment.feature and not assignment.parent and not ended.proof:  # proven work is recorded once it has landed
        stop = f"{assignment.role.replace('_', '-')} written" if ended.stop == "done" else ended.stop
        memory.record(assignment.feature, stop, ended.message)
    session.fire("session_end")
