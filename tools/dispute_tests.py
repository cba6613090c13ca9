"""Object to tests that a model wrote. Offered once, and never for the user's own."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def dispute_tests(ctx: ToolContext, reason: str) -> str:
    """If a test contradicts the feature's description, say exactly how. It is rewritten once, and you start over."""
    ctx.flag("disputed", f"The tests were disputed and rewritten: {reason}")
    ctx.end("gave_up", reason)


if __name__ == "__main__":
    as_command(dispute_tests)
