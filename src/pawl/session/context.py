"""What a tool, or a hook under the runner, can see and do."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from pawl.core.errors import Ended, PawlError, ToolError, fault
from pawl.core.events import SIDE, ModelCalled, ModelReplied, Recalled
from pawl.core.hooks import Deny, Flag, Note
from pawl.core.money import Budget, usd
from pawl.core.settings import Settings
from pawl.core.tools import Call, Result
from pawl.kit import scope
from pawl.kit.agents import Agents
from pawl.kit.rules import Rules
from pawl.kit.skills import Skills
from pawl.memory.memory import Memory
from pawl.models.conversation import Block, Conversation
from pawl.models.metered import OverBudget, ServerTool, metered
from pawl.models.provider import ModelError, Query
from pawl.models.refusals import Refusal
from pawl.proof.runners.app import offer_app
from pawl.session import approvals
from pawl.session.admissions import assumed, left_undone
from pawl.session.assignment import Claim
from pawl.session.refusals import refused
from pawl.session.session import Session
from pawl.session.subagents import Job, Outcome, Spawn, SubAgents
from pawl.workspace.files import Files
from pawl.workspace.packages.ecosystem import Change
from pawl.workspace.shell import Completed

T = TypeVar("T")
SIDE_CALL_TOKENS = 2000


class ToolContext:
    """All that `Context` offers a hook (documented there), and the means to act."""

    attended = False

    def __init__(self, session: Session, spawn: Spawn | None = None) -> None:
        self._session, self._state, self._runtime = session, session.state, session.runtime
        self._assignment = assignment = session.assignment
        self.root: Path = assignment.root
        self.settings: Settings = assignment.settings
        self.session_id = f"{session.journal.id}/{session.id}"
        self.role: str = assignment.role
        self.final: bool = assignment.final
        self.earlier_questions: int = assignment.earlier_questions
        self.tools: Sequence[str] = [tool["name"] for tool in session.dialect.tools]
        self.history: Sequence[tuple[Call, Result]] = session.state.history
        self.flags: Sequence[str] = session.state.flags
        self.call_times: Sequence[float] = session.runtime.ledger.call_times
        self.files = Files(self.root, assignment.scopes, self.settings.sandbox.origin)
        self.masks = session.masks
        self._subagents = SubAgents(session, spawn)
        self._app_down = ""
        self._held: dict[str, object] = {}

    @property
    def task(self) -> str:
        return "".join(self._state.prompts[-1:])

    @property
    def steps(self) -> int:
        return self._state.steps

    @property
    def test_cycles(self) -> int:
        return self._state.test_cycles

    @property
    def notes(self) -> Mapping[str, str]:
        """The notes with a key that the model has been told."""
        return self._state.kept

    @property
    def compacting(self) -> bool:
        """Whether the current model call asks for a summary."""
        return self._session.compacting

    @property
    def minutes(self) -> float:
        return self._runtime.journal.minutes()

    @property
    def budgets(self) -> Sequence[Budget]:
        return self._runtime.ledger.budgets(self._assignment.feature)

    @property
    def local(self) -> bool:
        """Whether the session's model is the local one."""
        return self._assignment.provider.local

    @property
    def window(self) -> int:
        """The model's context window, in tokens."""
        return self._assignment.provider.window

    @cached_property
    def skills(self) -> Skills:
        return self._runtime.kit.skills.seen_from(self.root)

    @property
    def rules(self) -> Rules:
        return self._runtime.kit.rules

    @property
    def agents(self) -> Agents:
        return self._runtime.kit.agents

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.root, self.settings["agent"])

    def recall(self, query: str | None = None) -> str:
        """What memory has on `query`, or else for a session's first message. The report lists the topics."""
        text = self.memory.recall() if query is None else self.memory.search(query)
        if self.memory.shown:
            self._session.record(Recalled(self.memory.shown))
        return text

    def can_call(self, tool: str) -> bool:
        """`tools` may list more, since a feature's sessions all declare the same ones."""
        return tool in self._session.tools

    def call(self, tool: str, /, **arguments: Any) -> Result:
        """Use another of the session's tools as part of this call. The `before_tool` hooks can refuse it."""
        privilege = self._session.tools[tool].privilege if self.can_call(tool) else "read_only"
        return self._session.invoke(Call(f"inner-{tool}", tool, arguments, "Part of another call.", privilege))

    def prompt(self, name: str, /, **values: object) -> str:
        """The kit's prompts/NAME.md, with `values` for its $names."""
        return self._runtime.kit.prompt(name, **values)

    def protected(self, path: str, text: str | None = None) -> str | None:
        try:
            return self._assignment.protection.reason(self.files.relative(path), text)
        except ToolError:  # outside the workspace; Pawl's own file tools refuse that, but another agent's may not
            origin = self.settings.sandbox.origin
            is_users = origin and Path(os.path.realpath(self.root / path.replace("\0", ""))).is_relative_to(origin)
            return f"it is in the user's own tree, and your copy is {self.root}" if is_users else None

    def guidance(self, paths: Iterable[str]) -> list[Note]:
        paths = scope.inside(self.root, paths) if self._assignment.guided else []
        notes = [*self._runtime.kit.rules.for_paths(paths), *self.skills.for_paths(paths)]
        return [note for note in notes if note.key not in self._state.read]

    def approve(self, call: Call, why: str) -> Deny | None:
        denied, flag = approvals.request(self._runtime, call, why)
        if flag:
            self._session.record(flag)
        return denied

    def leftovers(self) -> list[str]:
        processes = [f"process {pid}" for pid in self._session.shell.processes()]
        changes = self._assignment.changes() if self.root.is_dir() else []
        return [*changes, *processes, *filter(os.path.exists, [str(self._session.tmp)])]

    def run(self, command: str, timeout: float = 120) -> Completed:
        """Run a shell command in the session's sandbox, for no longer than the run has left."""
        left = (self.settings.rails.max_minutes - self.minutes) * 60
        return self._session.shell.run(command, max(min(timeout, left), 1))

    def serve(self) -> str:
        """The app's URL, once it answers in the session's sandbox with the code as it is now. Else a ToolError."""
        return self._session.shell.serve()

    def offer_app(self, command: str) -> str:
        """Have the app run for `command`, if there is one. Gives why it does not start, once for each cause."""
        earlier, self._app_down = self._app_down, offer_app(self._session.shell, command)
        return "" if self._app_down == earlier else self._app_down

    def run_tests(self, target: str | None = None) -> str:
        """Counts and the first failure for `target`, or for the feature's evidence. A ToolError unless all pass."""
        with _faults_stop_the_run():
            return self._assignment.run_tests(self._session.shell, target)

    def install(self, name: str, *more: str, dev: bool = False, remove: bool = False) -> None:
        """Have the runner add packages, or remove them, with the project's own package manager."""
        change = Change([name, *more], dev, remove)
        self._session.shell.stop()  # the next sandbox is laid out with the new packages
        with _faults_stop_the_run():
            self._session.obey(self._assignment.install(change), "install")
        subject = f"The dependencies {', '.join(change.names)} were" if more else f"The dependency {name} was"
        self.flag("dependency", f"{subject} {'removed' if remove else 'added'}.")

    def delegate(self, *jobs: Job, read_only: bool = False, max_steps: int | None = None) -> list[Outcome]:
        """Give each job to a sub-agent. Those that only read work at once; those that can write take turns."""
        return self._subagents.run(jobs, read_only, max_steps)

    def hand_over(self, job: Job) -> NoReturn:
        """Give the rest of the work to a sub-agent. Its claim is judged as this session's, which ends as it ends."""
        self._subagents.hand_over(job)

    def call_model(
        self, prompt: str, *, server_tool: Mapping[str, Any] | None = None, fee: float = 0, added_tokens: int = 0
    ) -> dict[str, Any]:
        """One paid call outside the conversation; a ToolError if it fails, or might not fit under the ceilings.

        Each use of `server_tool` costs `fee` dollars. `added_tokens` are reserved for the input that the tool adds.
        """
        provider, journal = self._assignment.provider, self._runtime.journal
        if server_tool and provider.local:
            raise ToolError(f"The local model has no server-side {server_tool['name']}.")
        provider.check_key()  # `pawl tool` and other engines get this far without one
        tools = [{"max_uses": 1, **server_tool}] if server_tool else []
        query = Query(Conversation("Do as you are asked, briefly.", tools, self.masks.mask(prompt)), SIDE_CALL_TOKENS)
        extra = ServerTool(usd(fee), sum(tool["max_uses"] for tool in tools), added_tokens)
        # Under the session's own id, the reply would join its conversation.
        account = self._session.account._replace(session=self._session.id + SIDE, record=journal.write)
        answer: Block = {}

        def read(message: Block, _: Query) -> ModelReplied:
            answer.update(message)
            return ModelReplied([], "", [], message["stop_reason"], message.get("usage", {}), "0")

        try:
            cost = usd(metered(provider, account, lambda: query, read, patience=0, tool=extra).cost)
        except OverBudget:
            problem = "This call might not fit under the cost ceiling, so it was not made."
            raise ToolError(f"{problem} Finish with what you have.") from None
        except Refusal as refusal:
            raise refused(self._session, refusal) from None
        except ModelError as error:
            raise ToolError(f"The model service failed. {error}") from None
        finally:
            account.ledger.write_off(account.session)
        if cost > (reserved := usd(journal.all(ModelCalled, account.session)[-1].reserved)):
            self.flag("overspent", f"A tool's call cost ${cost:.4f}, over the ${reserved:.4f} reserved.")
        return answer

    def hold(self, name: str, start: Callable[[], AbstractContextManager[T]]) -> T:
        """Something that lasts the session, such as a server: started on first use, and closed however it ends."""
        if name not in self._held:
            self._held[name] = self._session.resources.enter_context(start())
        return cast(T, self._held[name])

    def tell(self, note: Note) -> None:
        """Say something to the model as the runner, beside the result and not as data."""
        self._session.tell(note)

    def flag(self, kind: str, text: str) -> None:
        """Warn the model and the user, and mark the feature for review."""
        self._session.obey([(kind, Flag(kind, text))], "flag")

    def claim(
        self,
        summary: str,
        evidence: Sequence[str] = (),
        *,
        subject: str = "",
        no_test: bool = False,
        unmet: Sequence[str] = (),
        assumptions: Sequence[str] = (),
    ) -> NoReturn:
        """Put the work to the stop hooks and the proof. The session ends if it passes; otherwise a ToolError."""
        if self.final and (denied := self._session.fire("stop")):
            raise ToolError(denied.reason)
        if self.final and self._assignment.feature:
            self._session.shell.stop()  # nothing that the session left running takes part in its proof
        claim = Claim(summary, evidence, subject, no_test, unmet, assumptions)
        with _faults_stop_the_run():
            verdicts = self._assignment.judge(self, claim)
        if denied := self._session.obey(verdicts, "stop"):
            raise ToolError(denied.reason)
        admitted = [*left_undone(unmet, self.role), *assumed(assumptions, self.role)]
        if self.final:
            raised = {verdict.text for _, verdict in verdicts if isinstance(verdict, Flag)}
            self._session.obey([("admissions", flag) for flag in admitted if flag.text not in raised], "flag")
        elif not self._assignment.schema:  # a sub-agent answers to its parent
            summary = "\n".join([summary, *(flag.text for flag in admitted)])
        self.end("done", summary)

    def end(self, stop: str, message: str) -> NoReturn:
        raise Ended(stop, message)


@contextmanager
def _faults_stop_the_run() -> Iterator[None]:
    """In the runner's own work these errors are not the model's to mend, so they must not become a tool's result."""
    try:
        yield
    except (PawlError, OSError) as error:
        raise fault(error) from None
