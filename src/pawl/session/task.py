"""What a session is for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pawl.core.errors import ToolError
from pawl.core.events import Event, SessionEnded
from pawl.core.tools import Tool
from pawl.features.proof import Proof
from pawl.features.protection import Protection
from pawl.session.runtime import Runtime
from pawl.workspace.tooling import add_dependency

if TYPE_CHECKING:
    from pawl.session.session import Session

INSTALL_TIMEOUT = 900


class Task:
    """As it stands, a task that takes the model's word and leaves its edits in the tree. Features ask for more."""

    role = "ask"
    feature = ""  # whose ceiling it draws on
    parent = ""  # the session that delegated it
    depth = 0  # of delegation
    final = True  # whether its claim ends the work, and so goes to the stop hooks
    guided = True  # whether a path's rules and skills are brought to whoever makes the calls
    scopes: Sequence[Sequence[str]] = ()  # a write must match one pattern of each
    earlier: Sequence[Event] = ()  # the sessions whose conversation it carries on

    def __init__(self, runtime: Runtime, id: str, request: str, tools: Sequence[Tool]) -> None:
        """`id` is the same each time the run is continued: that is how a session finds its events again."""
        self.runtime, self.id, self.request, self.tools = runtime, id, request, tools
        self.protection = Protection(runtime.kit)

    def prompt(self) -> str:
        """The first message. Asked for once, after `begin`."""
        return self.request

    def editable_files(self) -> list[str]:
        """The files that `architecture: direct` asks the model to rewrite. With none, the model gets tools."""
        return []

    def whole_files_prompt(self) -> str:
        """The first message under `architecture: direct`."""
        return self.prompt()

    def begin(self, session: "Session") -> None:
        """Make the workspace ready, for a new session or one that is being continued."""

    def test(self, session: "Session", target: str | None) -> str:
        """What `run_tests` reports."""
        results = Proof(self.runtime.root, self.runtime.settings).suite.run(session.shell, [target] if target else [])
        unmet = results.unmet([target]) if target else {}
        if results.problem or results.failures or unmet:
            raise ToolError(results.summary() if results.problem or results.failures else "\n".join(unmet.values()))
        return results.summary()

    def install(self, session: "Session", name: str) -> None:
        """What `add_dependency` does."""

        def run(command: str) -> None:
            with self.runtime.open_shell() as shell:
                if (done := shell.run(command, INSTALL_TIMEOUT)).code:
                    raise ToolError(f"`{command}` failed:\n{done.output}")

        session.shell.stop()  # the next sandbox is laid out with the new dependencies
        add_dependency(self.runtime.root, name, run)

    def judge(self, session: "Session", summary: str, evidence: Sequence[str]) -> None:
        """Accept a claim by returning, or reject it with a ToolError."""

    def settle(self, session: "Session", ended: SessionEnded) -> None:
        """Leave the workspace as it should be left, and add to `ended` where the work went."""

    def release(self) -> None:
        """The journal has the session's end: let go of whatever a recovery would have needed."""

    def leftovers(self) -> list[str]:
        """Changes that `settle` should have dealt with and has not."""
        return []
