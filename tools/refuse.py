"""Decline a request. Offered when agent.yaml has `out_of_scope`."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def refuse(ctx: ToolContext, reason: str) -> str:
    """Decline a request that is out of scope. Say why, and where the user might turn."""
    ctx.end("refused", reason)


if __name__ == "__main__":
    as_command(refuse)
