"""A second reader for each proven diff. It can send work back or flag it; only the proof can pass it."""

import re

from pawl import Candidate, Deny, Doubt, Flag, Job, Skip, ToolContext, clip

on = ("build",)
sends_back = 2  # after that, a disagreement between two models is for a person to settle
flag = "review"
LONGEST = 40_000  # characters of the diff; the other parts of the task get a share of this
LOCAL_STEPS = 3  # a small model that has no verdict by then only repeats itself
REST = "Read the files for the rest."
# A lock file's part of the diff, which can be longer than all the code.
LOCK_FILE = re.compile(
    r"^(diff --git [^\n]*(?:[.-]lock(?:\.json|\.yaml)?|/go\.sum)\n).*?(?=^diff --git |\Z)", re.M | re.S
)


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | Skip | None:
    if not ctx.settings["review"]:
        return Skip()
    images = [*candidate.mockups, *candidate.pictures]
    about_images = f"\n\n{ctx.prompt('review_pictures')}" if images else ""
    job = Job("reviewer", task(ctx, candidate) + about_images, images=images)
    (outcome,) = ctx.delegate(job, read_only=True, max_steps=LOCAL_STEPS if ctx.local else None)
    candidate.reset()  # an engine that is not Pawl's may have let it write
    if outcome.stop != "done" or not isinstance(outcome.result, dict):
        return Doubt("review", f"The reviewer gave no verdict ({outcome.stop}): {outcome.result}")
    verdict = outcome.result.get("verdict")
    missed = [each for each in outcome.result.get("requirements", ()) if not each["met"]]
    lines = [f"Not met: {each['requirement']} ({each['evidence']})" for each in missed]
    reason = "\n".join([str(outcome.result.get("reason")), *lines])
    if verdict == "send_back":
        return Deny(f"The tests pass, but the reviewer sent the work back: {reason}")
    if verdict == "no_objection" and not missed:
        return None
    return Flag("review", f"The reviewer asks for a person's eye: {reason}")


def task(ctx: ToolContext, candidate: Candidate) -> str:
    feature = candidate.feature
    budget = min(LONGEST, ctx.window)  # a quarter of the window, which is in tokens
    spec = clip(candidate.spec, budget // 3, REST)
    diff = LOCK_FILE.sub(r"\1[A lock file: its lines are left out.]\n", candidate.diff)
    text = ctx.prompt(
        "review",
        id=feature.id,
        description=feature.description,
        evidence=", ".join(feature.evidence) or feature.check or "none",
        spec=ctx.prompt("review_spec", path=feature.spec, text=spec) if spec else "",
        summary=clip("\n".join([candidate.summary, *candidate.admissions]), budget // 8),
        diff=clip(diff, budget, f"{REST} Changed: {clip(', '.join(candidate.changes), 1000)}"),
    )
    if not candidate.test_changes:
        return text
    failures = [f"\n{id}, as it was, fails like this:\n{clip(why, 1000)}" for id, why in candidate.old_failures.items()]
    changes = clip("\n".join([*candidate.test_changes, *failures[:5]]), budget // 3)
    return f"{text}\n\n{ctx.prompt('review_tests', changes=changes)}"
