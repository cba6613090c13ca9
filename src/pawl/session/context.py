"""What a tool, or a hook under the runner, can see and do."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from pawl.core.errors import Ended, ToolError
from pawl.core.hooks import Deny, Flag, Note
from pawl.core.money import Budget
from pawl.core.settings import Settings
from pawl.core.tools import Call, Result
from pawl.kit.skills import Skills
from pawl.memory.memory import Memory
from pawl.session import approvals
from pawl.session.delegation import Delegation, Job, Outcome
from pawl.session.side_call import side_call
from pawl.workspace.files import Files
from pawl.workspace.shell import Completed

if TYPE_CHECKING:
    from pawl.session.session import Session

T = TypeVar("T")
MOST_REJECTIONS = 3  # of claims in a row, with nothing done in between


class ToolContext:
    """All that `Context` offers a hook (documented there), and the means to act."""

    attended = False

    def __init__(self, session: "Session") -> None:
        self._session, self._state, self._runtime = session, session.state, session.runtime
        self.root: Path = session.runtime.root
        self.settings: Settings = session.runtime.settings
        self.session_id = f"{session.runtime.journal.id}/{session.task.id}"
        self.history: Sequence[tuple[Call, Result]] = session.state.history
        self.flags: Sequence[str] = session.state.flags
        self.call_times: Sequence[float] = session.runtime.ledger.call_times
        self.files = Files(self.root, session.task.scopes)
        self._delegation = Delegation(session)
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
    def minutes(self) -> float:
        return self._runtime.journal.minutes()

    @property
    def budgets(self) -> Sequence[Budget]:
        return self._runtime.ledger.budgets(self._session.task.feature)

    @property
    def skills(self) -> Skills:
        return self._runtime.kit.skills

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.root, self.settings["agent"])

    def protected(self, path: str, text: str | None = None) -> str | None:
        try:
            return self._session.task.protection.reason(self.files.relative(path), text)
        except ToolError:  # outside the workspace, which the file tools refuse in their own words
            return None

    def guidance(self, paths: Iterable[str]) -> list[Note]:
        paths = list(paths) if self._session.task.guided else []
        notes = [*self._runtime.kit.rules.for_paths(paths), *self.skills.for_paths(paths)]
        return [note for note in notes if note.key not in self._state.read]

    def approve(self, call: Call, why: str) -> Deny | None:
        return approvals.request(self._session, call, why)

    def leftovers(self) -> list[str]:
        processes = [f"process {pid}" for pid in self._session.shell.processes()]
        return [*self._session.task.leftovers(), *processes, *filter(os.path.exists, [self._session.tmp])]

    def run(self, command: str, timeout: float = 120) -> Completed:
        """Run a shell command in the session's sandbox, for no longer than the run has left."""
        left = (self.settings.rails.max_minutes - self.minutes) * 60
        return self._session.shell.run(command, max(min(timeout, left), 1))

    def run_tests(self, target: str | None = None) -> str:
        """Counts and the first failure for `target`, or for the feature's evidence. A ToolError unless all pass."""
        return self._session.task.test(self._session, target)

    def install(self, name: str) -> None:
        """Have the runner add a package with the project's own package manager, outside the sandbox."""
        self._session.task.install(self._session, name)
        self.flag("dependency", f"The dependency {name} was added.")

    def delegate(self, *jobs: Job, read_only: bool = False) -> list[Outcome]:
        """Give each job to a sub-agent. Those that only read work at once; those that can write take turns."""
        return self._delegation.run(jobs, read_only)

    def hand_over(self, job: Job) -> NoReturn:
        """Give the rest of the work to a sub-agent. Its claim is judged as this session's, which ends as it ends."""
        self._delegation.hand_over(job)

    def call_model(
        self, prompt: str, *, server_tool: Mapping[str, Any] | None = None, fee: float = 0, added_tokens: int = 0
    ) -> dict[str, Any]:
        """One paid call outside the conversation; a ToolError if it fails, or might not fit under the ceilings.

        Each use of `server_tool` costs `fee` dollars. `added_tokens` are reserved for the input that the tool adds.
        """
        return side_call(self._session, prompt, server_tool, fee, added_tokens)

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
        self._session.flag(kind, Flag(kind, text))

    def claim(self, summary: str, evidence: Sequence[str] = ()) -> NoReturn:
        """Put the work to the stop hooks and the proof. The session ends if it passes; otherwise a ToolError."""
        denied = self._session.fire("stop") if self._session.task.final else None
        try:
            if denied:
                raise ToolError(denied.reason)
            self._session.task.judge(self._session, summary, evidence)
        except ToolError as rejection:
            earlier = self.history[1 - MOST_REJECTIONS :]
            if sum(call.name == "complete_task" and result.is_error for call, result in earlier) == MOST_REJECTIONS - 1:
                reason = re.sub(r"\s+", " ", str(rejection))[:300]
                self.end("hook" if denied else "unproven", f"{MOST_REJECTIONS} claims in a row failed. {reason}")
            raise
        self.end("done", summary)

    def end(self, stop: str, message: str) -> NoReturn:
        raise Ended(stop, message)
