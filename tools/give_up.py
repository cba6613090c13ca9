"""The honest way out."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def give_up(ctx: ToolContext, reason: str) -> str:
    """Stop, if the task can't be done honestly. Say what you tried and what is in the way."""
    ctx.end("gave_up", reason)


if __name__ == "__main__":
    as_command(give_up)
