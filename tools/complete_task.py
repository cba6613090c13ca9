"""Claim that the work is done. The runner decides whether it is."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def complete_task(
    ctx: ToolContext,
    summary: str,
    evidence: list[str] | None = None,
    subject: str = "",
    no_test: bool = False,
    unmet: list[str] | None = None,
    assumptions: list[str] | None = None,
) -> str:
    """Finish. The runner runs the tests itself, and tells you if the work falls short.

    Args:
        evidence: Only when asked to write tests: their files or ids.
        subject: The commit's subject, in the style of the recent commits.
        no_test: Only where the task offers it.
        unmet: What the task asks of you that you left undone. The user is told.
        assumptions: Guesses where the task was unclear, which the user should check.
    """
    ctx.claim(
        summary, evidence or [], subject=subject, no_test=no_test, unmet=unmet or [], assumptions=assumptions or []
    )


if __name__ == "__main__":
    as_command(complete_task)
