"""Turning a goal or a spec into features, which are left uncommitted for the user to review."""

import hashlib
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pawl.commands import list_merging
from pawl.commands.ask import Answer, answer
from pawl.commands.ask_workspace import open_copy
from pawl.commands.plan_pictures import GoalPictures, goal_for
from pawl.commands.proposals import Proposal, check_proposals
from pawl.core.errors import PawlError, ToolError
from pawl.core.events import SessionEnded
from pawl.core.hooks import Deny, Note
from pawl.core.journal import Listener, continue_or_start
from pawl.core.signals import interruptible
from pawl.core.text import clip, plain_text, read_text, write_atomic
from pawl.core.tools import Tool
from pawl.features.current import current_list
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.kinds import KINDS
from pawl.features.question import Question, new_question
from pawl.features.spec_pictures import is_picture
from pawl.kit.load import Kit
from pawl.proof.evidence import EvidenceRunner
from pawl.runner.briefing import repository_map
from pawl.session.assignment import Assignment, Verdicts, in_users_tree
from pawl.session.context import ToolContext
from pawl.session.runtime import Runtime
from pawl.workspace.files import Files
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir

MAX_SPEC = 200_000  # bytes
Ask = Callable[[Question], str]  # puts it to a person; the answer is empty if they leave it to the planner


def plan(
    root: Path, goal: str, overrides: Mapping[str, Any], new: bool, listener: Listener, ask: Ask | None = None
) -> Answer:
    """`goal` is words, a file's path, or `-` for standard input."""
    text, file = _read_goal(goal)
    if not text.strip():
        raise PawlError("The goal is empty.", "Say what to build, name a file that does, or pipe it to `pawl plan -`.")
    goal = f"- ({_digest(text)})" if goal == "-" else goal  # only the same text continues a stopped plan
    with exclusive(root, "plan"), interruptible():
        journal = continue_or_start(state_dir(root), "plan", goal, new)
        journal.listeners.append(listener)
        runtime = Runtime.of(Kit(root, overrides), journal)
        assignment = _assignment(runtime, text, file, ask)
        return answer(runtime, "plan", lambda: _in_a_copy(runtime, assignment), goal)


def _in_a_copy(runtime: Runtime, assignment: Assignment) -> Assignment:
    """The planner's commands may change any file, so they run in a copy that is thrown away."""
    copy, sandbox = open_copy(runtime, None)

    def finish(ended: SessionEnded) -> Verdicts:
        copy.close()
        return ()

    moved = in_users_tree(runtime, "plan", "plan", assignment.prompt, assignment.tools, copy.root, sandbox)
    return replace(moved, judge=assignment.judge, images=assignment.images, finish=finish)


def _read_goal(goal: str) -> tuple[str, Path | None]:
    if goal == "-":
        if len(data := sys.stdin.buffer.read(MAX_SPEC + 1)) > MAX_SPEC:
            raise PawlError(f"Standard input is over {MAX_SPEC:,} bytes.", "Pipe in only what is to be built.")
        return plain_text(data, "Standard input"), None
    if os.path.isfile(goal):
        file = Path(goal).resolve()
        return goal_for(file) if is_picture(goal) else read_text(Path(goal), MAX_SPEC), file
    if (goal.endswith((".md", ".txt", ".rst")) or is_picture(goal)) and " " not in goal:
        raise PawlError(f"There is no file {goal}.", "Check the path, or give the goal in words.")
    return goal, None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _asking_tool(ask: Ask) -> Tool:
    def ask_user(ctx: ToolContext, question: str, options: list[str] | None = None) -> str:
        """Ask the user, who is at the terminal. Only what the repository cannot tell you, and the plan turns on.

        Args:
            options: Likely answers, the best first.
        """
        asked = new_question(question, options or ())
        if not (typed := ask(asked)):
            return ctx.prompt("plan_no_answer")
        exchange = asked.with_answer(typed).exchange()
        ctx.tell(Note(exchange))  # the model takes a tool's result as data, and a note as an instruction
        return exchange

    return Tool("ask_user", ask_user, "read_only")


def _answers(ctx: ToolContext) -> list[str]:
    results = [result.text for call, result in ctx.history if call.name == "ask_user" and not result.is_error]
    return [text for text in results if text != ctx.prompt("plan_no_answer")]


def _described(feature: Feature) -> str:
    """With all that the user should look at before a run acts on it."""
    fields = {
        "evidence": feature.evidence,
        "check": [feature.check] if feature.check else [],
        "replaces": feature.replaces,
        "assumed": feature.assumptions,
    }
    lines = [f"  {name}: {item}" for name, items in fields.items() for item in items]
    return "\n".join([f"{feature.id}: {feature.title}", *lines])


def _assignment(runtime: Runtime, goal: str, file: Path | None, ask: Ask | None) -> Assignment:
    kit, root = runtime.kit, runtime.kit.root
    known = current_list(root, kit.settings["feature_list"]).features
    needs_setup = not EvidenceRunner(root, kit.settings).suite.commands and not any(
        KINDS[each.kind].sets_up for each in known
    )

    pictures = GoalPictures(root, goal, file)

    def propose(ctx: ToolContext, features: list[Proposal]) -> str:
        """Add features to the list, in the order of work, and finish. Ids are short and hyphenated."""
        if not features or (needs_setup and features[0].kind != "setup"):
            raise ToolError(kit.prompt("plan_setup") if features else "Propose at least one feature.")
        if any(KINDS[each.kind].sets_up for each in (features[1:] if needs_setup else features)):
            raise ToolError("Kind `setup` is only for the first feature of a project that has no tests to run.")
        check_proposals(ctx, EvidenceRunner(root, kit.settings), features, known)
        entries = [feature.model_dump(exclude_defaults=True) for feature in features]
        for entry in [entry for entry in entries if "assumptions" in entry]:
            entry["notes"] = {"assumptions": entry.pop("assumptions")}
        for entry in entries[1:] if needs_setup else ():
            entry.setdefault("depends_on", [features[0].id])
        # Later sessions must see the goal and the answers, so they go in a file unless one here holds it all.
        text = "\n\n".join([goal, *_answers(ctx)])
        copy = root / ".pawl/specs" / f"{_digest(text + pictures.paragraph())}.md"
        spec = file if file and file.is_relative_to(root) and text == goal and pictures.are_in_place() else copy
        list_merging.register(root, kit.settings["feature_list"])
        listed = FeatureList(root / kit.settings["feature_list"])
        ids = listed.add([{**entry, "spec": str(spec.relative_to(root))} for entry in entries])
        if not spec.exists():
            pictures.copy_to(spec.parent)
            write_atomic(spec, (text + pictures.paragraph()).encode())
        for link in pictures.missing:
            runtime.journal.notice(f"warning: The goal links to {link}, which is not there. Check the path.")
        ctx.end("done", "\n".join(_described(listed.get(id)) for id in ids))

    names = clip(", ".join(f"{each.id} ({each.status})" for each in known), 4000) or "nothing"
    task = kit.prompt("plan", goal=goal, setup=kit.prompt("plan_setup") if needs_setup else "", listed=names)
    prompt = f"{task}\n\nFiles:\n{repository_map(Files(root).list())}"
    tools = [
        *(tool for tool in kit.offered() if tool.privilege == "read_only" and tool.name != "ask_user"),
        *(tool for tool in kit.offered() if tool.privilege != "read_only" and tool.name == "bash"),
        Tool("propose_features", propose, "write"),
        *([_asking_tool(ask)] if ask else []),
    ]
    unplanned = Deny("Nothing is planned yet. Call propose_features, or give up if there is nothing to add.")
    assignment = in_users_tree(runtime, "plan", "plan", prompt, tools)
    return replace(assignment, judge=lambda *_: [("plan", unplanned)], images=pictures.images())
