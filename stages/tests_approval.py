"""Under `existing_tests: ask`, work that changes an existing test waits for the user to say yes to those changes."""

from pawl import Ask, Candidate, Deny, Skip, ToolContext

on = ("build",)


def prove(ctx: ToolContext, candidate: Candidate) -> Ask | Deny | Skip:
    if ctx.settings["existing_tests"] != "ask" or not candidate.test_changes:
        return Skip()
    question = ctx.prompt("tests_approval", changes="\n".join(f"- {line}" for line in candidate.test_changes))
    if (answered := candidate.feature.answered(question)) and not answered.is_yes:
        return Deny(ctx.prompt("tests_refused", answer=answered.answer))
    return Ask(question)
