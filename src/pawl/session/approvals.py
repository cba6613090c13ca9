"""Calls that wait for a person. Each leaves the inbox before it runs, so none can run twice."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import Guarded
from pawl.core.hooks import Deny
from pawl.core.tools import Call
from pawl.session import inbox
from pawl.session.runtime import Runtime


class Approval(NamedTuple):
    id: str
    tool: str
    arguments: dict[str, Any]
    reasoning: str
    why: str
    run: str
    kit: str | None
    time: float


def request(runtime: Runtime, call: Call, why: str) -> tuple[Deny | None, Guarded | None]:
    """No Deny if a person says yes now. With nobody there the call is queued, with a flag if it is new."""
    if runtime.confirm:
        question = f"{why}\n{call.name} {json.dumps(call.arguments, indent=2, ensure_ascii=False)}\n{call.reasoning}"
        if runtime.confirm(question):
            return None, None
        return Deny("The user refused this call. Go on without it."), None
    kit, flag = runtime.kit, None
    same = (each for each in waiting(kit.root) if each.tool == call.name and each.arguments == call.arguments)
    id = next((each.id for each in same), None)
    if not id:
        details: dict[str, Any] = {"tool": call.name, "arguments": call.arguments, "reasoning": call.reasoning}
        id = inbox.post(kit.root, "approval", **details, why=why, run=runtime.journal.id, kit=kit.used).id
        flag = Guarded("approval", "flag", f"{call.name} waits in `pawl approvals` ({id}).", "approval")
    queued = f"It has not run: it is queued for approval as {id}. Don't repeat it or work around it."
    return Deny(f"{why} {queued}"), flag


def waiting(root: Path) -> list[Approval]:
    queued = [Approval(item.id, time=item.time, **item.details) for item in inbox.waiting(root, "approval")]
    return sorted(queued, key=lambda approval: approval.time)


def find(root: Path, id: str) -> Approval:
    if found := next((approval for approval in waiting(root) if approval.id == id), None):
        return found
    raise _not_waiting(id)


def take(root: Path, id: str) -> None:
    """Remove a call from the queue. Of two who try at once, one gets an error."""
    inbox.require_user()
    if not any(inbox.remove(root, item) for item in inbox.waiting(root, "approval") if item.id == id):
        raise _not_waiting(id)


def _not_waiting(id: str) -> PawlError:
    return PawlError(f"No call {id} is waiting for approval.", "`pawl approvals` lists those that are.")
