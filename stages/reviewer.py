"""A second reader for each proven diff. It can send work back or flag it; only the proof can pass it."""

from pawl import Candidate, Deny, Flag, Job, ToolContext, clip

MOST_RETURNS = 2  # after these, a disagreement between two models is for a person to settle
DIFF_BUDGET, TESTS_BUDGET = 40_000, 12_000  # characters


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | None:
    if not ctx.settings["review"] or candidate.attended:
        return None
    feature = candidate.feature
    task = ctx.prompt(
        "review",
        id=feature.id,
        description=feature.description,
        evidence=", ".join(feature.evidence) or feature.check or "none",
        diff=clip(candidate.diff, DIFF_BUDGET, "Read the files for the rest."),
    )
    if candidate.test_changes:
        failures = [
            f"\n{id}, as it was, fails like this:\n{clip(text, 1000)}" for id, text in candidate.old_failures.items()
        ]
        changes = clip("\n".join([*candidate.test_changes, *failures[:5]]), TESTS_BUDGET)
        task += "\n\n" + ctx.prompt("review_tests", changes=changes)
    (outcome,) = ctx.delegate(Job("reviewer", task), read_only=True)
    if outcome.stop != "done" or not isinstance(outcome.result, dict):
        return Flag("review", f"The reviewer gave no verdict ({outcome.stop}): {outcome.result}")
    verdict, reason = outcome.result.get("verdict"), outcome.result.get("reason")
    if verdict == "send_back" and candidate.rejections.get("reviewer", 0) < MOST_RETURNS:
        return Deny(f"The tests pass, but the reviewer sent the work back: {reason}")
    return None if verdict == "no_objection" else Flag("review", f"The reviewer asks for a person's eye: {reason}")
