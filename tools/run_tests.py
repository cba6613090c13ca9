"""Run tests the way the proof will."""

from pawl import ToolContext, as_command, tool


@tool("write")
def run_tests(ctx: ToolContext, target: str | None = None) -> str:
    """Run the feature's evidence, or one test file or id. Returns counts and the first failure."""
    return ctx.run_tests(target)


if __name__ == "__main__":
    as_command(run_tests)
