"""One session: its record, its hooks, and the way a tool call passes through them."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from pawl.core import events as e
from pawl.core.cancel import check_cancelled
from pawl.core.errors import Ended, ToolError
from pawl.core.hooks import Context, Deny, Flag, Note, Stop, Verdict
from pawl.core.ledger import Account
from pawl.core.text import clip
from pawl.core.tools import MAX_RESULT, Call, Result
from pawl.kit.hooks import fire
from pawl.kit.tools import invoke, validate
from pawl.models.dialects import Native, Text
from pawl.models.request import eager
from pawl.session.assignment import Assignment
from pawl.session.runtime import Runtime
from pawl.session.state import State
from pawl.workspace.app import AppShell
from pawl.workspace.files import Files
from pawl.workspace.masks import Masks

E = TypeVar("E", bound=e.Event)
UNKNOWN = "The runner was stopped during this call, so its outcome is unknown. Check its effects before repeating it."
DELETED = "{} was deleted during the session. Run the same command again to go on from the work that was last saved."
CAN_DENY = ("before_tool", "stop")


class Session:
    """`context` makes what the session's tools and hooks are given.

    A model is sent only what is recorded here, and that is masked after the hooks have had their say.
    """

    def __init__(
        self, runtime: Runtime, assignment: Assignment, dialect: Native, context: Callable[["Session"], Context]
    ) -> None:
        self.runtime, self.kit, self.journal = runtime, runtime.kit, runtime.journal
        self.assignment, self.id, self.settings = assignment, assignment.id, assignment.settings
        self.dialect = dialect
        self.masks = Masks(assignment.root, self.settings.sandbox.origin)
        events = [*assignment.earlier, *self.journal.sessions.get(self.id, [])]
        self.state = State(events, self.journal.images, "" if self._has_vision() else self.kit.prompt("image_unseen"))
        self.tools = {tool.name: tool for tool in assignment.tools}
        self.account = Account(runtime.ledger, self.id, assignment.feature, self.record, runtime.cancelled)
        self.resources = ExitStack()
        self.shell = self.resources.enter_context(AppShell(assignment.root, self.settings))
        self.tmp = self.shell.tmp
        self.compacting = False
        self._denied = False  # by a hook, during the current call
        self.ctx = context(self)

    def _has_vision(self) -> bool:
        if (stated := self.settings["vision"]) is not None:
            return bool(stated)
        return not (self.assignment.provider.local or isinstance(self.dialect, Text))

    def record(self, event: E) -> E:
        event.session = self.id
        if isinstance(event, e.SessionStarted | e.Restarted):
            event.prompt = self.masks.mask(event.prompt)
        elif isinstance(event, e.Told | e.Guarded):
            event.text = self.masks.mask(event.text)
        self.state.apply(self.journal.write(event))
        return event

    def open(self) -> None:
        """Begin the conversation, unless the journal already holds its beginning."""
        if not self.journal.last(e.SessionStarted, self.id):
            self.record(self._opening())
        self.inherit(self.assignment.flags)
        for note in (*self.kit.rules.always(), *self.assignment.notes):
            self.tell(note)
        if not self.state.steps:
            self.fire("session_start")
            for arguments in self.assignment.reads:
                self._read_ahead(arguments)

    def _read_ahead(self, arguments: dict[str, Any]) -> None:
        """It passes the hooks as the model's own call would, so guards and a folder's rules all apply."""
        if not (tool := self.tools.get("read_file")) or tool.privilege != "read_only":
            return
        call = Call("read-ahead", tool.name, dict(arguments), "The task is about this file.")
        result = self.invoke(call)
        if not result.is_error:
            self.fire("after_tool", call, result)
            self.tell(Note(self.kit.prompt("first_read", path=arguments["path"], text=result.text)))

    def tell(self, note: Note) -> None:
        """A note is not repeated while it is the one under its key, or while the model has yet to answer it."""
        text = self.masks.mask(note.text)
        if text.strip() and self.state.kept.get(note.key) != text and text not in self.state.unanswered:
            self.record(e.Told(text, note.key))

    def inherit(self, flags: Iterable[str]) -> None:
        for flag in sorted(set(flags).difference(self.state.flags)):
            self.record(e.Guarded("delegation", "flag", f"A related session was flagged: {flag}.", flag))

    def fire(self, event: str, *arguments: Any) -> Deny | None:
        if event != "session_end":
            check_cancelled(self.runtime.cancelled)
        denied = self.obey(fire(self.kit.hooks, event, self.ctx, *arguments), event)
        self._denied |= bool(denied)
        return denied

    def obey(self, verdicts: Iterable[tuple[str, Verdict]], event: str) -> Deny | None:
        """Carry out verdicts. A Deny is returned for the caller to act on; a Stop ends the session."""
        denied = stopped = None
        for guard, verdict in verdicts:
            match verdict:
                case Note():
                    self.tell(verdict)
                case Flag():
                    self.record(e.Guarded(guard, "flag", verdict.text, verdict.kind))
                    self.tell(Note(verdict.text))
                case Deny() if event in CAN_DENY:
                    denied = Deny(self.masks.mask(verdict.reason))
                    self.record(e.Guarded(guard, "deny", verdict.reason))
                case Deny():  # there is nothing to refuse here, but the model can still hear the objection
                    self.tell(Note(verdict.reason))
                case Stop() if not stopped and event != "session_end":
                    stopped = self.ending(verdict.why, verdict.message)
                    self.record(e.Guarded(guard, "stop", verdict.message))
        if stopped:
            raise stopped
        return denied

    def ending(self, stop: str, message: str) -> Ended:
        """A fault or one of the run's own ceilings stops the run, and leaves this session to be continued."""
        tightest = min(self.ctx.budgets, key=lambda budget: budget.left)
        if stop == "time_cap" or (stop == "cost_cap" and tightest.name == "max_cost_usd"):
            return Ended(stop, message, exit_code=3)
        return Ended(stop, message, exit_code=2 if stop == "fault" else None)

    def use(self, call: Call) -> Result:
        """Run one call. One that a kill interrupted runs again only if it changes nothing."""
        if not self.assignment.root.is_dir():
            raise Ended("fault", DELETED.format(self.assignment.root), exit_code=2)
        tool = self.tools.get(call.name)
        call = call._replace(arguments=dict(call.arguments), privilege=tool.privilege if tool else "read_only")
        started, self._denied = time.monotonic(), False
        if call.id in self.state.begun and call.privilege != "read_only":
            result = Result(UNKNOWN, is_error=True)
        else:
            self.record(e.ToolCalled(call.id, call.name, dict(call.arguments), call.reasoning))
            result = self.invoke(call)
        if len(result.text) > MAX_RESULT:  # half a secret would not be recognised
            result.text = self.masks.mask(result.text)
        result.text = clip(result.text, MAX_RESULT, "Ask for less at a time to see the rest.").strip() or "(no output)"
        result.denied = self._denied
        check_cancelled(self.runtime.cancelled)  # a command that was killed for that has no result worth recording
        try:
            self.fire("after_tool", call, result)
        except Ended:
            self.finish(call, result, started)
            raise
        self.finish(call, result, started)
        return result

    def finish(self, call: Call, result: Result, started: float) -> None:
        result.text = self.masks.mask(result.text)  # in place, for an engine that passes it on
        text = clip(result.text, MAX_RESULT).encode(errors="replace").decode()  # a lone surrogate cannot be sent
        seconds = round(time.monotonic() - started, 3)
        images = self.journal.images.keep(result.images)
        self.record(e.ToolFinished(call.id, text, result.is_error, seconds, images=images))

    def invoke(self, call: Call) -> Result:
        try:
            if not (tool := self.tools.get(call.name)):
                raise ToolError(f"There is no tool {call.name} in this task. Use one of: {', '.join(self.tools)}.")
            validate(tool, call, self.dialect.field(call.name))  # first, so that hooks can trust the arguments' types
            self._unmask(call)
            denied = self.fire("before_tool", call)
            if not denied and call.privilege == "write_gated":
                denied = self.ctx.approve(call, f"{call.name} needs a person's approval.")
            return Result(denied.reason, is_error=True) if denied else invoke(tool, call, self.ctx)
        except ToolError as error:
            return Result(str(error), is_error=True)

    def _unmask(self, call: Call) -> None:
        """A mask that is written to the file it was read from becomes its secret again, so that file can be edited."""
        masked = {name: text for name, text in call.arguments.items() if isinstance(text, str) and "[masked " in text}
        if masked and call.name in ("write_file", "edit_file") and isinstance(path := call.arguments.get("path"), str):
            with suppress(ToolError):  # a new file has no secret to keep
                original = Files(self.assignment.root).read_text(path)[0]
                call.arguments.update({name: self.masks.unmask(text, original) for name, text in masked.items()})

    def system(self) -> str:
        """The same for all of a run's sessions, so that they share its cache."""
        can_refuse = any(tool["name"] == "refuse" for tool in self.dialect.tools)
        out_of_scope = "Out of scope; use `refuse`:" if can_refuse else "Out of scope:"
        lists = {out_of_scope: self.settings["out_of_scope"], "Rules:": self.settings.rails.asked}
        limits = "\n\n".join("\n- ".join([heading, *items]) for heading, items in lists.items() if items)
        return self.masks.mask(self.dialect.system(self.settings["agent"], self.settings["goal"], limits))

    def _opening(self) -> e.SessionStarted:
        given, images = self.assignment, self.journal.images.keep(self.assignment.images)
        if given.earlier:
            continues = given.earlier[-1].session
            return e.SessionStarted(given.role, "", [], given.prompt, given.feature, given.parent, continues, images)
        tools = eager(self.dialect.sent_tools())
        return e.SessionStarted(given.role, self.system(), tools, given.prompt, given.feature, given.parent, "", images)
