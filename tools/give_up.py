"""The honest way out. The runner reads `final` from the call."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def give_up(ctx: ToolContext, reason: str, final: bool = False) -> str:
    """Stop, if the task can't be done honestly. Say what you tried and what is in the way.

    Args:
        final: True if only the user can clear the way, so that a fresh attempt would be wasted.
    """
    ctx.end("gave_up", reason)


if __name__ == "__main__":
    as_command(give_up)
