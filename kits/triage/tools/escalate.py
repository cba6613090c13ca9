"""The other outcome: the session ends as `escalated`."""

from typing import Literal

from pawl import ToolContext, tool

from ._tickets import ticket

Category = Literal["billing", "security", "legal", "data-loss", "how-to", "account", "bug"]


@tool("read_only")
def escalate(ctx: ToolContext, ticket_id: str | int, category: Category, reason: str) -> str:
    """Leave a ticket to a person, and finish. Say what they need to know."""
    ctx.end("escalated", f"Escalate {ticket(ctx, str(ticket_id)).id} ({category}): {reason}")
