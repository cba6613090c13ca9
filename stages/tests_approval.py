"""Under `existing_tests: ask`, work that changes an existing test waits for the user to say yes to those changes."""

from pawl import Candidate, Deny, Skip, ToolContext


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Skip | None:
    if ctx.settings["existing_tests"] != "ask" or not candidate.test_changes or candidate.attended:
        return Skip()
    question = ctx.prompt("tests_approval", changes="\n".join(f"- {line}" for line in candidate.test_changes))
    if not (answered := candidate.feature.answered(question)):
        ctx.end("asked", question)
    return None if answered.is_yes else Deny(ctx.prompt("tests_refused", answer=answered.answer))
