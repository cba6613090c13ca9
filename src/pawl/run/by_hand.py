"""A tool call that a person makes, with the same hooks and sandbox as a model's."""

from collections.abc import Sequence
from pathlib import Path

from pawl.core.errors import Ended, ToolError
from pawl.core.events import Told
from pawl.core.journal import Journal
from pawl.core.tools import Call, Result, Tool
from pawl.kit.load import Kit
from pawl.session import approvals
from pawl.session.runtime import Confirm, Runtime
from pawl.session.session import Session
from pawl.session.task import Task


class ByHand(Task):
    def judge(self, session: Session, summary: str, evidence: Sequence[str]) -> None:
        raise ToolError("No feature is being worked on here. `pawl run` proves and commits; `pawl verify` re-proves.")


def use(kit: Kit, tool: Tool, call: Call, confirm: Confirm | None = None) -> Result:
    """What the runner would have told a model beside the result follows it."""
    session = Session(ByHand(Runtime.of(kit, Journal(), confirm), "by-hand", "", [tool]))
    with session.resources:
        try:
            result = session.use(call)
        except Ended as end:
            result = Result(f"{end.stop}: {end.message}", is_error=end.stop == "hook")
    notes = [told.text for told in session.runtime.journal.all(Told) if not told.key.startswith(("rule:", "offer:"))]
    return Result("\n\n".join([result.text, *notes]), result.is_error)


def approve(root: Path, id: str) -> Result:
    """Run a queued call exactly as it was queued. It leaves the queue first, so not even a crash repeats it."""
    queued = approvals.find(root, id)
    kit = Kit(root, use=queued.kit)
    tool = kit.tool(queued.tool)
    approvals.take(root, id, "approved")
    return use(kit, tool, Call(id, queued.tool, queued.arguments, queued.reasoning), lambda question: True)
