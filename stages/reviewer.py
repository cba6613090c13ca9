"""A second reader for each proven diff. It can send work back or flag it; only the proof can pass it."""

import re
from collections.abc import Iterator

from pawl import Candidate, Deny, Doubt, Flag, Job, Note, Outcome, Skip, ToolContext, clip

on = ("build",)
sends_back = 2  # after that, a disagreement between two models is for a person to settle
flag = "review"
LONGEST = 40_000  # characters; the parts of the task other than the diff get a share of this
MOST_PARTS = 8  # of a diff, each with a reviewer of its own
LOCAL_STEPS = 3  # a small model that has no verdict by then only repeats itself
# A lock file's part of the diff, which can be longer than all the code.
LOCK_FILE = re.compile(
    r"^(diff --git [^\n]*(?:[.-]lock(?:\.json|\.yaml)?|/go\.sum)\n).*?(?=^diff --git |\Z)", re.M | re.S
)


def early(ctx: ToolContext, candidate: Candidate) -> bool:
    """It can start beside the suite, unless later stages will have changed tests or pictures to show it."""
    return bool(ctx.settings["review"]) and not (candidate.edits_tests or ctx.settings["serve"])


def prove(ctx: ToolContext, candidate: Candidate) -> list[Deny | Flag | Skip]:
    if not ctx.settings["review"]:
        return [Skip()]
    diff = LOCK_FILE.sub(r"\1[A lock file: its lines are left out.]\n", candidate.diff)
    parts = list(in_parts(diff, ctx.window if ctx.local else 2 * ctx.window))  # the window is in tokens
    images = [*candidate.mockups, *candidate.pictures]
    notes = [ctx.prompt("review_pictures")] if images else []
    notes += [ctx.prompt("review_part", changed=clip(", ".join(candidate.changes), 1000))] if parts[1:] else []
    tasks = ["\n\n".join([task(ctx, candidate, part), *notes]) for part in parts[:MOST_PARTS]]
    rules = [*ctx.rules.for_paths(candidate.changes), *skills_for(ctx, candidate)]  # it has the root's already
    jobs = [Job("reviewer", text, images=images, root=candidate.files, notes=rules) for text in tasks]
    outcomes = ctx.delegate(*jobs, read_only=True, max_steps=LOCAL_STEPS if ctx.local else None)
    if not ctx.settings.engine.is_pawls:  # another agent may have let it write
        candidate.reset()
    verdicts = [each for each in map(verdict_of, outcomes) if each]
    if refusals := [each.reason for each in verdicts if isinstance(each, Deny)]:
        return [Deny("\n".join(refusals))]
    unseen = f"The reviewer saw only {MOST_PARTS} of the diff's {len(parts)} parts."
    return [*verdicts, *([Flag("review", unseen)] if parts[MOST_PARTS:] else [])]


def skills_for(ctx: ToolContext, candidate: Candidate) -> list[Note]:
    """Those for the changed paths, and those that the builder loaded. The built-in ones are about how to work."""
    loaded = {key.removeprefix("skill:") for key in ctx.notes if key.startswith("skill:")}
    loaded |= {str(call.arguments.get("name")) for call, _ in ctx.history if call.name == "load_skill"}
    chosen = [skill for skill in ctx.skills.all if skill.name in loaded and not (skill.manual or skill.is_builtin)]
    skills = {skill.name: skill for skill in (*ctx.skills.scoped(candidate.changes), *chosen)}
    share = min(LONGEST, ctx.window) // 2 // max(len(skills), 1)
    return [note._replace(text=clip(note.text, share)) for note in map(ctx.skills.load, skills)]


def in_parts(diff: str, size: int) -> Iterator[str]:
    """Cut before a file where one begins in the second half of a part, and else after a line."""
    while len(diff) > size:
        end = diff.rfind("\ndiff --git ", size // 2, size) + 1 or diff.rfind("\n", size // 2, size) + 1 or size
        yield diff[:end]
        diff = diff[end:]
    yield diff


def verdict_of(outcome: Outcome) -> Deny | Flag | None:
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


def task(ctx: ToolContext, candidate: Candidate, diff: str) -> str:
    feature = candidate.feature
    budget = min(LONGEST, ctx.window)
    spec = clip(candidate.spec, budget // 3, "Read the file for the rest.")
    parts = [
        ctx.prompt(
            "review",
            id=feature.id,
            description=feature.description,
            evidence=", ".join(feature.evidence) or feature.check or "none",
            spec=ctx.prompt("review_spec", path=feature.spec, text=spec) if spec else "",
            summary=clip("\n".join([candidate.summary, *candidate.admissions]), budget // 8),
            diff=diff,
        ),
        ctx.prompt("review_rules"),
    ]
    if entries := ctx.memory.about(candidate.changes):
        parts.append(ctx.prompt("review_memory", entries=clip("\n".join(entries), budget // 16)))
    if objections := candidate.objections.get("reviewer"):
        parts.append(ctx.prompt("review_again", objections=clip("\n\n".join(objections), budget // 8)))
    if candidate.test_changes:
        failures = [
            f"\n{id}, as it was, fails like this:\n{clip(why, 1000)}" for id, why in candidate.old_failures.items()
        ]
        changes = clip("\n".join([*candidate.test_changes, *failures[:5]]), budget // 3)
        parts.append(ctx.prompt("review_tests", changes=changes))
    return "\n\n".join(parts)
