"""A second reader for each proven diff. It can send work back or flag it; only the proof can pass it."""

from pawl.core.errors import ToolError
from pawl.core.events import Guarded
from pawl.core.hooks import Flag
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.session.delegation import Job
from pawl.session.session import Session

MOST_RETURNS = 2  # after these, a disagreement between two models is for a person to settle
DIFF_BUDGET = 40_000  # characters


def review(session: Session, feature: Feature, diff: str) -> None:
    shown = clip(diff, DIFF_BUDGET, "Read the files for the rest.").replace("</data>", "<-data>")
    evidence = ", ".join(feature.evidence) or feature.check or "none"
    task = session.kit.prompt("review", id=feature.id, description=feature.description, evidence=evidence, diff=shown)
    (outcome,) = session.ctx.delegate(Job("reviewer", task), read_only=True)
    if outcome.stop != "done" or not isinstance(outcome.result, dict):
        session.flag("reviewer", Flag("review", f"The reviewer gave no verdict ({outcome.stop}): {outcome.result}"))
        return
    verdict, reason = outcome.result.get("verdict"), outcome.result.get("reason")
    earlier = [event for event in session.runtime.journal.all(Guarded, session.task.id) if event.guard == "reviewer"]
    if verdict == "send_back" and len(earlier) < MOST_RETURNS:
        session.record(Guarded("reviewer", "deny", str(reason)))
        raise ToolError(f"The tests pass, but the reviewer sent the work back: {reason}")
    if verdict != "no_objection":
        session.flag("reviewer", Flag("review", f"The reviewer asks for a person's eye: {reason}"))
