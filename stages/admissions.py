"""Work is not done while its own builder says that a requirement is unmet."""

from pawl import Candidate, Doubt, ToolContext

after = "still_red"
on = ("build",)
listed = False


def prove(ctx: ToolContext, candidate: Candidate) -> list[Doubt]:
    return [Doubt("incomplete", text) for text in candidate.left_undone]
