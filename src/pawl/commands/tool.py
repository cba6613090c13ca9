"""Tool calls that a person or an MCP client makes, with the same hooks and sandbox as a model's."""

import itertools
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pawl.core.errors import Ended
from pawl.core.events import Told
from pawl.core.hooks import Deny
from pawl.core.journal import Journal
from pawl.core.tools import Call, Result, Tool
from pawl.kit.load import Kit
from pawl.kit.tools import definition
from pawl.models.dialects import Native
from pawl.session import approvals
from pawl.session.assignment import in_users_tree
from pawl.session.context import ToolContext
from pawl.session.runtime import Confirm, Runtime
from pawl.session.session import Session

NO_FEATURE = Deny("No feature is being worked on here. `pawl run` proves and commits; `pawl verify` re-proves.")


class ToolRunner:
    """Calls that are each judged alone, though they share a shell, servers and flags. Any thread may make one."""

    def __init__(self, kit: Kit, tools: Sequence[Tool], confirm: Confirm | None = None, guided: bool = True) -> None:
        runtime = Runtime.of(kit, Journal(), confirm)
        assignment = in_users_tree(runtime, "by-hand", "ask", "", tools)
        assignment = replace(assignment, judge=lambda *_: [("by-hand", NO_FEATURE)], guided=guided)
        self.session = Session(runtime, assignment, Native(kit, [definition(tool) for tool in tools]), ToolContext)
        self._lock = threading.Lock()
        self._numbers = itertools.count()

    def use(self, call: Call) -> Result:
        """What the runner would have told a model follows the result."""
        state, events = self.session.state, self.session.runtime.journal.events
        with self._lock:
            known = len(events)
            try:
                result = self.session.use(call._replace(id=f"{call.id}-{next(self._numbers)}"))
            except Ended as end:
                result = Result(f"{end.stop}: {end.message}", is_error=end.stop == "hook")
            notes = [told.text for told in events[known:] if isinstance(told, Told)]
            state.read.update(state.kept)
            state.kept.clear()  # the caller may have lost a skill, and ask for it again
            state.unanswered.clear()
            state.history.clear()
        return Result("\n\n".join([result.text, *notes]), result.is_error, result.images)

    def close(self) -> None:
        self.session.resources.close()


def use(kit: Kit, tool: Tool, call: Call, confirm: Confirm | None = None) -> Result:
    """Scoped rules are not shown: they would hold the call back, and a person's call is made only once."""
    with closing(ToolRunner(kit, [tool], confirm, guided=False)) as runner:
        return runner.use(call)


def approve(root: Path, id: str) -> Result:
    """Run a queued call exactly as it was queued. It leaves the queue first, so not even a crash repeats it."""
    queued = approvals.find(root, id)
    kit = Kit(root, use=queued.kit)
    tool = kit.tool(queued.tool)
    approvals.take(root, id)
    return use(kit, tool, Call(id, queued.tool, queued.arguments, queued.reasoning), lambda question: True)
