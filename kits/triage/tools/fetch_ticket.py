"""One ticket in full."""

from pawl import ToolContext, tool

from ._tickets import ticket


@tool("read_only")
def fetch_ticket(ctx: ToolContext, ticket_id: str | int) -> str:
    """Read a ticket, and its resolution if it has one."""
    return "\n".join(f"{field}: {value}" for field, value in ticket(ctx, str(ticket_id))._asdict().items() if value)
