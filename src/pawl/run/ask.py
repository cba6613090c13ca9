"""One task, with no feature list, proof or commit. Its edits stay in the tree."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import Ended, PawlError, ToolError
from pawl.core.events import ModelReplied, SessionEnded
from pawl.core.hooks import Flag
from pawl.core.journal import Listener, continue_or_start
from pawl.core.text import clip
from pawl.engines.work import work
from pawl.kit.load import Kit
from pawl.run.lifetime import carry_out, check_model
from pawl.run.threads import Thread
from pawl.session.context import ToolContext
from pawl.session.runtime import Confirm, Runtime
from pawl.session.session import Session
from pawl.session.signals import interruptible
from pawl.session.task import Task
from pawl.workspace.checkpoint import require_settled
from pawl.workspace.copies import Copies, walk
from pawl.workspace.lock import exclusive
from pawl.workspace.places import find_root, state_dir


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
    script: Callable[[ToolContext], str] | None = None,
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
        require_settled(root)
        journal = continue_or_start(state_dir(root), "ask", request, new)
        journal.listeners.append(listener)
        runtime = Runtime.of(Kit(root, settings, kit), journal, confirm)
        return answer(Ask(runtime, task, thread), "ask", request, script)


def answer(task: Task, command: str, request: str, script: Callable[[ToolContext], str] | None = None) -> Answer:
    """Carry out a run that is one session."""

    def follow_script(session: Session) -> None:
        try:
            raise Ended("done", script(session.ctx) if script else "")
        except ToolError as error:
            raise Ended("gave_up", str(error)) from None

    runtime, journal = task.runtime, task.runtime.journal
    check_model(runtime)
    runtime.model.warm_up()
    runtime.kit.load()
    end = carry_out(runtime, lambda: int(work(task, script and follow_script).stop != "done"), command, request)
    last = journal.last(SessionEnded, task.id) or SessionEnded("interrupted", end.message)
    return Answer(last.message, last.stop, len(journal.all(ModelReplied)), runtime.ledger.spent, journal.id, end.code)


class Ask(Task):
    def __init__(self, runtime: Runtime, task: str, thread: str | None) -> None:
        super().__init__(runtime, "ask", task, runtime.kit.offered())
        kit = runtime.kit.folders[-1] if runtime.kit.used else None
        self._thread = Thread(runtime.root, thread, kit) if thread else None
        self.earlier = self._thread.before(runtime.journal.id) if self._thread else ()
        self._copies: Copies | None = None

    def begin(self, session: Session) -> None:
        root, patterns = self.runtime.root, [Path(each.strip("/")).parts for each in self.protection.set_up]
        self._copies = Copies(root, lambda: [path for pattern in patterns for path in walk(root, pattern)])

    def release(self) -> None:
        events = self.runtime.journal.sessions[self.id]
        if self._thread and isinstance(end := events[-1], SessionEnded) and end.exit_code is None:
            self._thread.add(self.runtime.journal.id, events)

    def settle(self, session: Session, ended: SessionEnded) -> None:
        if self._copies and (changed := self._copies.restore()):
            names = clip(", ".join(str(path.relative_to(self.runtime.root)) for path in changed), 1000)
            session.flag("protection", Flag("protected", f"Changes to protected files were undone: {names}"))
