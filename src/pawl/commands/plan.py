"""Turning a goal or a spec into features, which are left uncommitted for the user to review."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from pawl.commands.ask import Answer, answer
from pawl.core.errors import PawlError, ToolError
from pawl.core.hooks import Deny
from pawl.core.journal import Listener, continue_or_start
from pawl.core.signals import interruptible
from pawl.core.text import clip, read_text, write_atomic
from pawl.core.tools import Tool
from pawl.features.current import current_list
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.kit.load import Kit
from pawl.proof.evidence import Proof
from pawl.runner.briefing import repository_map
from pawl.runner.resume import require_settled
from pawl.session.assignment import Assignment, in_users_tree
from pawl.session.context import ToolContext
from pawl.session.runtime import Runtime
from pawl.workspace.files import Files
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir

MAX_SPEC = 200_000  # bytes


class Proposal(BaseModel):
    id: str
    description: str
    depends_on: list[str] = []
    kind: Literal["feature", "change", "setup"] = "feature"
    assumptions: list[str] = []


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
        runtime = Runtime.of(Kit(root, overrides), journal)
        return answer(runtime, _assignment(runtime, text, file), goal)


def _described(feature: Feature) -> str:
    return "\n  assumed: ".join([f"{feature.id}: {feature.title}", *feature.assumptions])


def _assignment(runtime: Runtime, goal: str, file: Path | None) -> Assignment:
    kit, root = runtime.kit, runtime.kit.root
    known = current_list(root, kit.settings["feature_list"]).features
    needs_setup = not Proof(root, kit.settings).suite.commands and not any(each.kind == "setup" for each in known)
    # Later sessions must see the goal, so one that is not a file in the repository becomes one.
    copy = root / ".pawl/specs" / f"{hashlib.sha256(goal.encode()).hexdigest()[:8]}.md"
    spec = file if file and file.is_relative_to(root) else copy

    def propose(ctx: ToolContext, features: list[Proposal]) -> str:
        """Add features to the list, in the order of work, and finish. Ids are short and hyphenated."""
        if not features or (needs_setup and features[0].kind != "setup"):
            raise ToolError(kit.prompt("plan_setup") if features else "Propose at least one feature.")
        if any(feature.kind == "setup" for feature in (features[1:] if needs_setup else features)):
            raise ToolError("Kind `setup` is only for the first feature of a project that has no tests to run.")
        entries = [feature.model_dump(exclude_defaults=True) for feature in features]
        for entry in [entry for entry in entries if "assumptions" in entry]:
            entry["notes"] = {"assumptions": entry.pop("assumptions")}
        for entry in entries[1:] if needs_setup else ():
            entry.setdefault("depends_on", [features[0].id])
        listed = FeatureList(root / kit.settings["feature_list"])
        ids = listed.add([{**entry, "spec": str(spec.relative_to(root))} for entry in entries])
        if not spec.exists():
            write_atomic(spec, goal.encode())
        ctx.end("done", "\n".join(_described(listed.get(id)) for id in ids))

    names = clip(", ".join(f"{each.id} ({each.status})" for each in known), 4000) or "nothing"
    task = kit.prompt("plan", goal=goal, setup=kit.prompt("plan_setup") if needs_setup else "", listed=names)
    prompt = f"{task}\n\nFiles:\n{repository_map(Files(root).list())}"
    tools = [
        *(tool for tool in kit.offered() if tool.privilege == "read_only"),
        Tool("propose_features", propose, "write"),
    ]
    unplanned = Deny("Nothing is planned yet. Call propose_features, or give up if there is nothing to add.")
    return replace(in_users_tree(runtime, "plan", "plan", prompt, tools), judge=lambda *_: [("plan", unplanned)])
