"""Under `existing_tests: ask`, work that changes an existing test waits for the user to say yes to those changes."""

from pawl import Ask, Candidate, Skip, ToolContext

on = ("build",)


def prove(ctx: ToolContext, candidate: Candidate) -> Ask | Skip:
    if ctx.settings["existing_tests"] != "ask" or not candidate.test_changes:
        return Skip()
    return Ask(ctx.prompt("tests_approval", changes="\n".join(f"- {line}" for line in candidate.test_changes)))
