"""The other outcome. It is as good as a draft, so the session ends as `done`."""

from typing import Literal

from pawl import ToolContext, tool

from ._tickets import Id, ticket

Category = Literal["billing", "security", "legal", "data-loss", "how-to", "account", "bug"]


@tool("read_only")
def escalate(ctx: ToolContext, ticket_id: Id, category: Category, reason: str) -> str:
    """Leave a ticket to a person, and finish. Say what they need to know."""
    ctx.end("done", f"Escalate {ticket(ctx, ticket_id).id} ({category}): {reason}")
