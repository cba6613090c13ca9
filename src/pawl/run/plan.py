"""Turning a goal or a spec into features, which are left uncommitted for the user to review."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from pawl.core.errors import PawlError, ToolError
from pawl.core.journal import Listener, continue_or_start
from pawl.core.text import clip, read_text, write_atomic
from pawl.core.tools import Tool
from pawl.kit.load import Kit
from pawl.run.ask import Answer, answer
from pawl.run.briefing import repository_map
from pawl.run.project import Project
from pawl.session.context import ToolContext
from pawl.session.runtime import Runtime
from pawl.session.session import Session
from pawl.session.signals import interruptible
from pawl.session.task import Task
from pawl.workspace.checkpoint import require_settled
from pawl.workspace.files import Files
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir

MAX_SPEC = 200_000  # bytes


class Proposal(BaseModel):
    id: str
    description: str
    depends_on: list[str] = []
    kind: Literal["feature", "change", "setup"] = "feature"


def plan(root: Path, goal: str, overrides: Mapping[str, Any], new: bool, listener: Listener) -> Answer:
    if os.path.isfile(goal):
        text, file = read_text(Path(goal), MAX_SPEC), Path(goal).resolve()
    elif goal.endswith((".md", ".txt", ".rst")) and " " not in goal:
        raise PawlError(f"There is no file {goal}.", "Check the path, or give the goal in words.")
    else:
        text, file = goal, None
    if not text.strip():
        raise PawlError("The goal is empty.", "Say what to build, or name a file that does.")
    with exclusive(root, "plan"), interruptible():
        require_settled(root)
        journal = continue_or_start(state_dir(root), "plan", goal, new)
        journal.listeners.append(listener)
        return answer(Plan(Project.of(Runtime.of(Kit(root, overrides), journal)), text, file), "plan", goal)


class Plan(Task):
    role = "plan"

    def __init__(self, project: Project, goal: str, file: Path | None) -> None:
        reading = [tool for tool in project.runtime.kit.offered() if tool.privilege == "read_only"]
        super().__init__(project.runtime, "plan", goal, [*reading, Tool("propose_features", self.propose, "write")])
        self.features, self.file, self.needs_setup = project.features, file, not project.proof().suite.commands
        self.needs_setup &= not any(feature.kind == "setup" for feature in self.features.features)

    def prompt(self) -> str:
        kit, listed = self.runtime.kit, [f"{each.id} ({each.status})" for each in self.features.features]
        setup = kit.prompt("plan_setup") if self.needs_setup else ""
        text = kit.prompt("plan", goal=self.request, setup=setup, listed=clip(", ".join(listed), 4000) or "nothing")
        return f"{text}\n\nFiles:\n{repository_map(Files(self.runtime.root).list())}"

    def judge(self, session: Session, summary: str, evidence: Sequence[str]) -> None:
        raise ToolError("Nothing is planned yet. Call propose_features, or give up if there is nothing to add.")

    def propose(self, ctx: ToolContext, features: list[Proposal]) -> str:
        """Add features to the list, in the order of work, and finish. Ids are short and hyphenated."""
        if not features or (self.needs_setup and features[0].kind != "setup"):
            raise ToolError(self.runtime.kit.prompt("plan_setup") if features else "Propose at least one feature.")
        if any(feature.kind == "setup" for feature in features[self.needs_setup :]):
            raise ToolError("Kind `setup` is only for the first feature of a project that has no tests to run.")
        spec, entries = self._spec(), [feature.model_dump(exclude_defaults=True) for feature in features]
        for entry in entries[1:] if self.needs_setup else ():
            entry.setdefault("depends_on", [features[0].id])
        ids = self.features.add([{**entry, "spec": str(spec.relative_to(ctx.root))} for entry in entries])
        if not spec.exists():
            write_atomic(spec, self.request.encode())
        ctx.end("done", "\n".join(f"{id}: {self.features.get(id).title}" for id in ids))

    def _spec(self) -> Path:
        """Later sessions must see the goal, so one that is not a file in the repository becomes one."""
        if self.file and self.file.is_relative_to(self.runtime.root):
            return self.file
        return self.runtime.root / ".pawl/specs" / f"{hashlib.sha256(self.request.encode()).hexdigest()[:8]}.md"
