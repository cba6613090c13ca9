"""Replies for the sessions that agent.yaml adds to a feature, where the script does not mention them."""

import json
import re
from collections.abc import Sequence

from pawl.testing.prompt import blocks, text_of
from pawl.testing.turns import Json, Turn, call, say

# How the prompts of these sessions begin, each with its role and what the scripted model says unasked.
OPENINGS = {
    "Write held-out tests for": ("held_out", "Scripted: the script has no held-out tests."),
    "Rule on held-out tests for": ("review", json.dumps({"wrong": [], "reason": "Scripted: no ruling."})),
    "Review the work on the feature": (
        "review",
        json.dumps({"verdict": "no_objection", "reason": "Scripted: the script has no review."}),
    ),
}
TASK = re.compile(r"(Write held-out tests for the (feature|change)|Build the feature) `")
ENDINGS = ("complete_task", "give_up")


def task_of(request: Json) -> str:
    """The latest, since a feature's sessions go on in one conversation."""
    texts = [
        text_of([block]) for each in request["messages"] if each["role"] == "user" for block in blocks(each["content"])
    ]
    return next((text for text in reversed(texts) if TASK.match(text)), texts[0])


def added_session(request: Json) -> tuple[str, Turn] | None:
    """The role of the request's session, if it is one of these, and a reply that ends it without objection."""
    for opening, (role, words) in OPENINGS.items():
        if task_of(request).startswith(opening):
            return role, _ending(request, role, words)
    return None


def mentions(role: str, rest: Sequence[Turn]) -> bool:
    """Whether the replies that are left begin with that session's. The way in which they end shows it."""
    if not rest or rest[0].role:
        return bool(rest) and rest[0].role == role
    last = next((turn for turn in rest if not turn.calls or turn.calls[-1][0] in ENDINGS), rest[-1])
    arguments = last.calls[-1][1] if last.calls else {}
    if role == "held_out":
        return bool(arguments.get("evidence"))
    said = f"{last.text}{arguments.get('summary', '')}"
    return '"verdict"' in said or '"wrong"' in said or last.stop_reason == "refusal"


def suits_a_reviewer(request: Json, turn: Turn) -> bool:
    """It is a verdict, a failure, or calls of the reviewer's own tools that do not finish with anything else."""
    offered = {tool["name"] for tool in request.get("tools") or []} - {"complete_task"}
    uses_its_tools = bool(turn.calls) and all(name in offered for name, _ in turn.calls)
    return uses_its_tools or turn.status != 200 or mentions("review", [turn])


def _ending(request: Json, role: str, words: str) -> Turn:
    if request.get("tools"):
        return call("give_up", reason=words) if role == "held_out" else call("complete_task", summary=words)
    if "Final Answer:" not in text_of(request.get("system")):  # no tools at all, as under `architecture: direct`
        return say(words)
    action = f"Action: give_up\nAction Input: {json.dumps({'reason': words})}"
    thought = " Scripted." if request["messages"][-1]["role"] == "assistant" else "Thought: Scripted."
    return say(f"{thought}\n{action if role == 'held_out' else f'Final Answer: {words}'}")
