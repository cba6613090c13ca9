"""Calls that wait for a person. Each is a file, and taking one is a rename, so none can run twice."""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import Guarded
from pawl.core.hooks import Deny
from pawl.core.text import write_atomic
from pawl.core.tools import Call
from pawl.session.runtime import Runtime
from pawl.workspace.places import state_dir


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
        return None if runtime.confirm(question) else Deny("The user refused this call. Go on without it."), None
    same = (queued for queued in waiting(runtime.kit.root) if (queued.tool, queued.arguments) == call[1:3])
    flag = None
    if not (approval := next(same, None)):
        details = (call.name, call.arguments, call.reasoning, why, runtime.journal.id, runtime.kit.used, time.time())
        approval = Approval(os.urandom(3).hex(), *details)
        write_atomic(_folder(runtime.kit.root) / f"{approval.id}.json", json.dumps(approval._asdict()).encode())
        flag = Guarded("approval", "flag", f"{call.name} waits in `pawl approvals` ({approval.id}).", "approval")
    queued = f"It has not run: it is queued for approval as {approval.id}. Don't repeat it or work around it."
    return Deny(f"{why} {queued}"), flag


def waiting(root: Path) -> list[Approval]:
    queued = (Approval(**json.loads(path.read_text())) for path in _folder(root).glob("*.json"))
    return sorted(queued, key=lambda approval: approval.time)


def find(root: Path, id: str) -> Approval:
    if found := next((approval for approval in waiting(root) if approval.id == id), None):
        return found
    raise PawlError(f"No call {id} is waiting for approval.", "`pawl approvals` lists those that are.")


def take(root: Path, id: str, verdict: str) -> None:
    """Remove a call from the queue, as `approved` or `rejected`."""
    path = _folder(root) / f"{find(root, id).id}.json"
    path.rename(path.with_suffix(f".{verdict}"))


def _folder(root: Path) -> Path:
    return state_dir(root) / "approvals"
