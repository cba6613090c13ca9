"""Object to tests that stand in the feature's way. Offered once, and it never opens the user's evidence."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def dispute_tests(ctx: ToolContext, reason: str) -> str:
    """Name every test that contradicts the description, and say how. They are rewritten once; you keep your work."""
    ctx.flag("disputed", f"The tests were disputed: {reason}")
    ctx.end("disputed", reason)


if __name__ == "__main__":
    as_command(dispute_tests)
