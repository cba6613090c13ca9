"""Search memory."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def recall(ctx: ToolContext, query: str) -> str:
    """Search notes and past sessions by keywords."""
    return ctx.recall(query)


if __name__ == "__main__":
    as_command(recall)
