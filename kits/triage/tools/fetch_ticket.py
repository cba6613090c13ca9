"""One ticket in full."""

from pawl import ToolContext, tool

from ._tickets import Id, read_export, ticket


@tool("read_only", check=read_export)
def fetch_ticket(ctx: ToolContext, ticket_id: Id) -> str:
    """Read a ticket, and its resolution if it has one."""
    return "\n".join(f"{field}: {value}" for field, value in ticket(ctx, ticket_id)._asdict().items() if value)
