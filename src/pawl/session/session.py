"""One session: its record, its hooks, and the way a tool call passes through them."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from pawl.core import events as e
from pawl.core.errors import Ended, ToolError
from pawl.core.hooks import Deny, Flag, Note, Stop
from pawl.core.text import clip
from pawl.core.tools import MAX_RESULT, Call, Result
from pawl.kit.hooks import fire
from pawl.kit.tools import invoke, validate
from pawl.session import halting
from pawl.session.context import ToolContext
from pawl.session.dialects import dialect_for
from pawl.session.state import State
from pawl.session.task import Task
from pawl.workspace.repo import SESSION_MARK
from pawl.workspace.shell import Shell

E = TypeVar("E", bound=e.Event)
UNKNOWN = "The runner was stopped during this call, so its outcome is unknown. Check its effects before repeating it."


class Session:
    def __init__(self, task: Task, work: Callable[[Task], e.SessionEnded] | None = None) -> None:
        """`work` runs another session, for delegating."""
        self.task, self.runtime, self.kit, self.work = task, task.runtime, task.runtime.kit, work
        self.state = State([*task.earlier, *self.runtime.journal.sessions.get(task.id, [])])
        self.tools = {tool.name: tool for tool in task.tools}
        self.dialect = dialect_for(task)
        self.resources = ExitStack()
        self.shell = self.resources.enter_context(Shell(self.runtime.root, self.runtime.settings.sandbox, SESSION_MARK))
        self.tmp = ""  # the shell's temporary folder, once the session is open
        self.ctx = ToolContext(self)

    def record(self, event: E) -> E:
        event.session = self.task.id
        self.state.apply(self.runtime.journal.write(event))
        return event

    def open(self) -> None:
        """Begin the conversation, unless the journal already holds its beginning."""
        self.tmp = str(self.shell.tmp)
        self.task.begin(self)
        if not self.runtime.journal.last(e.SessionStarted, self.task.id):
            self.record(self.opening())
        for note in self.kit.rules.always():
            self.tell(note)
        if not self.state.steps:
            self.fire("session_start")

    def opening(self) -> e.SessionStarted:
        task, dialect = self.task, self.dialect
        if task.earlier:
            return e.SessionStarted(
                task.role, "", [], task.prompt(), task.feature, task.parent, task.earlier[-1].session
            )
        return e.SessionStarted(
            task.role, dialect.system(), dialect.tools(), dialect.prompt(), task.feature, task.parent
        )

    def tell(self, note: Note) -> None:
        if note.text.strip() and self.state.kept.get(note.key) != note.text:
            self.record(e.Told(note.text, note.key))

    def flag(self, guard: str, flag: Flag) -> None:
        self.record(e.Guarded(guard, "flag", flag.text, flag.kind))
        self.tell(Note(flag.text))

    def fire(self, event: str, *arguments: Any) -> Deny | None:
        """Carry out the hooks' verdicts. A Deny is returned for the caller to act on; a Stop ends the session."""
        if event != "session_end":
            halting.check(self.runtime.halted)
        denied, stopped = None, None
        for hook, verdict in fire(self.kit.hooks, event, self.ctx, *arguments):
            match verdict:
                case Note():
                    self.tell(verdict)
                case Flag():
                    self.flag(hook, verdict)
                case Deny() if event in ("before_tool", "stop"):
                    denied = verdict
                    self.record(e.Guarded(hook, "deny", verdict.reason))
                case Deny():  # there is nothing to refuse here, but the model can still hear the objection
                    self.tell(Note(verdict.reason))
                case Stop() if not stopped and event != "session_end":
                    stopped = verdict
                    self.record(e.Guarded(hook, "stop", verdict.message))
        if stopped:
            raise self.ending(stopped.why, stopped.message)
        return denied

    def ending(self, stop: str, message: str) -> Ended:
        """The run's own ceilings stop the run, and leave this session to be continued."""
        tightest = min(self.ctx.budgets, key=lambda budget: budget.left)
        halts = stop == "time_cap" or (stop == "cost_cap" and tightest.name == "max_cost_usd")
        return Ended(stop, message, 3 if halts else None)

    def use(self, call: Call) -> Result:
        """Run one call. One that a kill interrupted runs again only if it changes nothing."""
        tool = self.tools.get(call.name)
        call = call._replace(arguments=dict(call.arguments), privilege=tool.privilege if tool else "read_only")
        started = time.monotonic()
        if call.id in self.state.begun and call.privilege != "read_only":
            result = Result(UNKNOWN, is_error=True)
        else:
            self.record(e.ToolCalled(call.id, call.name, dict(call.arguments), call.reasoning))
            result = self._attempt(call)
        result.text = clip(result.text, MAX_RESULT, "Ask for less at a time to see the rest.").strip() or "(no output)"
        halting.check(self.runtime.halted)  # a command that the halt killed has no result worth recording
        try:
            self.fire("after_tool", call, result)
        except Ended:
            self._finish(call, result, started)
            raise
        return self._finish(call, result, started)

    def _attempt(self, call: Call) -> Result:
        try:
            if not (tool := self.tools.get(call.name)):
                raise ToolError(f"There is no tool {call.name}. Use one of: {', '.join(self.tools)}.")
            validate(tool, call)  # first, so that hooks can trust the arguments' types
            denied = self.fire("before_tool", call)
            if not denied and call.privilege == "write_gated":
                denied = self.ctx.approve(call, f"{call.name} needs a person's approval.")
            return Result(denied.reason, is_error=True) if denied else Result(invoke(tool, call, self.ctx))
        except ToolError as error:
            return Result(str(error), is_error=True)

    def _finish(self, call: Call, result: Result, started: float) -> Result:
        text = clip(result.text, MAX_RESULT).encode(errors="replace").decode()  # a lone surrogate cannot be sent
        self.record(e.ToolFinished(call.id, text, result.is_error, round(time.monotonic() - started, 3)))
        return result
