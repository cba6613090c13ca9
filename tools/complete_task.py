"""Claim that the work is done. The runner decides whether it is."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def complete_task(ctx: ToolContext, summary: str, evidence: list[str] | None = None) -> str:
    """Finish. The runner checks the work, and tells you if it falls short.

    Args:
        evidence: Only when asked to write tests: their files or ids.
    """
    ctx.claim(summary, evidence or [])


if __name__ == "__main__":
    as_command(complete_task)
