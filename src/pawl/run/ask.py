"""One task, with no feature list, proof or commit. Its edits stay in the tree."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import ModelReplied, SessionEnded
from pawl.core.hooks import Flag
from pawl.core.journal import Listener, continue_or_start
from pawl.core.text import write_atomic
from pawl.engines.work import work
from pawl.kit.load import Kit
from pawl.memory.memory import READ_ONLY
from pawl.run.lifetime import carry_out, check_model
from pawl.session.runtime import Confirm, Runtime
from pawl.session.session import Session
from pawl.session.signals import interruptible
from pawl.session.task import Task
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
    new: bool = False,
    listener: Listener = lambda event: None,
    confirm: Confirm | None = None,
) -> Answer:
    """`settings` override agent.yaml. Asking the same again after an interruption carries on, unless `new`."""
    if not task.strip():
        raise PawlError("There is nothing to ask.", 'Give a task: pawl ask "What does this project do?"')
    root = find_root(root)
    with exclusive(root, "ask"), interruptible():
        journal = continue_or_start(state_dir(root), "ask", task, new)
        journal.listeners.append(listener)
        runtime = Runtime.of(Kit(root, settings, kit), journal, confirm)
        return answer(Ask(runtime, "ask", task, runtime.kit.offered()), "ask", task)


def answer(task: Task, command: str, request: str) -> Answer:
    """Carry out a run that is one session."""
    runtime, journal = task.runtime, task.runtime.journal
    check_model(runtime)
    runtime.model.warm_up()
    runtime.kit.load()
    end = carry_out(runtime, lambda: int(work(task).stop != "done"), command, request)
    last = journal.last(SessionEnded, task.id) or SessionEnded("interrupted", end.message)
    return Answer(last.message, last.stop, len(journal.all(ModelReplied)), runtime.ledger.spent, journal.id, end.code)


class Ask(Task):
    """No commit stands behind this session, so the user's read-only expertise is guarded by a copy."""

    def begin(self, session: Session) -> None:
        self._expertise = self._read_expertise()

    def settle(self, session: Session, ended: SessionEnded) -> None:
        if (now := self._read_expertise()) != (before := getattr(self, "_expertise", now)):
            for path in now.keys() - before.keys():
                path.unlink()
            for path, content in before.items():
                write_atomic(path, content)
            session.flag("protection", Flag("protected", "Changes to the read-only expertise were undone."))

    def _read_expertise(self) -> dict[Path, bytes]:
        found = (path for folder in READ_ONLY for path in (self.runtime.root / folder.strip("/")).rglob("*"))
        return {path: path.read_bytes() for path in found if path.is_file()}
