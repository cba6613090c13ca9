"""One task, with no feature list, proof or commit. Its edits are left uncommitted."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, cast

from pawl.commands.ask_workspace import ask_assignment
from pawl.commands.threads import Thread
from pawl.core.errors import Ended, PawlError, ToolError
from pawl.core.events import ModelReplied, Refused, SessionEnded
from pawl.core.journal import Listener, continue_or_start
from pawl.core.signals import interruptible
from pawl.engines.readiness import check_model
from pawl.engines.run import recorded_end, run_session
from pawl.kit.load import Kit
from pawl.runner.record import record_run
from pawl.session.assignment import Assignment
from pawl.session.context import ToolContext
from pawl.session.runtime import Confirm, Runtime
from pawl.session.session import Session
from pawl.workspace.lock import exclusive
from pawl.workspace.places import find_root, state_dir

Script = Callable[[ToolContext], str]


class Answer(NamedTuple):
    answer: str
    stop: str
    steps: int
    cost_usd: Decimal
    run: str
    exit_code: int


def ask(
    task: str,
    root: Path | None = None,
    *,
    kit: str | None = None,
    settings: Mapping[str, Any] = {},
    thread: str | None = None,
    script: Script | None = None,
    new: bool = False,
    listener: Listener = lambda event: None,
    confirm: Confirm | None = None,
) -> Answer:
    """Asking the same again after an interruption carries on, unless `new`.

    `settings` override agent.yaml. Asks with the same `thread` are one conversation. A `script` takes the model's
    place: it can delegate, and what it returns is the answer.
    """
    if not task.strip():
        raise PawlError("There is nothing to ask.", 'Give a task: pawl ask "What does this project do?"')
    root = find_root(root)
    request = "".join(f"[{name} {value}] " for name, value in (("kit", kit), ("thread", thread)) if value) + task
    with exclusive(root, "ask"), interruptible():
        journal = continue_or_start(state_dir(root), "ask", request, new)
        journal.listeners.append(listener)
        runtime = Runtime.of(Kit(root, settings, kit), journal, confirm)
        if not thread:
            return answer(runtime, "ask", lambda: ask_assignment(runtime, task), request, script)
        conversation = Thread(root, thread, runtime.kit.folders[-1] if kit else None)

        def assign() -> Assignment:
            return replace(ask_assignment(runtime, task), earlier=conversation.before(journal.id))

        return answer(
            runtime, "ask", assign, request, script, lambda: conversation.add(journal.id, journal.sessions["ask"])
        )


def answer(
    runtime: Runtime,
    command: str,
    assign: Callable[[], Assignment],
    request: str,
    script: Script | None = None,
    afterwards: Callable[[], None] = lambda: None,
) -> Answer:
    """Carry out a run that is one session, whose id is the command's name."""

    def follow_script(session: Session) -> None:
        try:
            raise Ended("done", script(cast(ToolContext, session.ctx)) if script else "")
        except ToolError as error:
            raise Ended("gave_up", str(error)) from None

    def job() -> int:
        ended = recorded_end(runtime, command) or run_session(runtime, assign(), follow_script if script else None)
        if not runtime.journal.last(Refused, command):  # a thread would send it again with each later ask
            afterwards()
        return int(ended.stop != "done")

    check_model(runtime)
    runtime.kit.load()
    journal, end = runtime.journal, record_run(runtime, job, command, request)
    last = journal.last(SessionEnded, command) or SessionEnded("interrupted", end.message)
    return Answer(last.message, last.stop, len(journal.all(ModelReplied)), runtime.ledger.spent, journal.id, end.code)
