"""Claim that the work is done. The runner decides whether it is."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def complete_task(
    ctx: ToolContext, summary: str, evidence: list[str] | None = None, subject: str = "", no_test: bool = False
) -> str:
    """Finish. The runner runs the tests itself, and tells you if the work falls short.

    Args:
        evidence: Only when asked to write tests: their files or ids.
        subject: The commit's subject, in the style of the recent commits.
        no_test: Only where the task offers it.
    """
    ctx.claim(summary, evidence or [], subject=subject, no_test=no_test)


if __name__ == "__main__":
    as_command(complete_task)
