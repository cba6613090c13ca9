"""What the database holds."""

from pawl import ToolContext, ToolError, tool

from ._database import database
from ._rows import ROOM


@tool("read_only")
def describe_schema(ctx: ToolContext, table: str = "") -> str:
    """Show the SQL dialect, and the tables and views with their columns and keys.

    Args:
        table: Only those whose name contains this.
    """
    source = database(ctx.root, ctx.settings.values)
    tables = source.tables()
    chosen = {name: text for name, text in tables.items() if table.lower() in name.lower()}
    if table and not chosen:
        raise ToolError(f"No table's name contains {table!r}. There are: {', '.join(tables)}.")
    described = "\n\n".join(chosen.values()) or "There are no tables."
    if len(described) > ROOM and len(chosen) > 1:
        exact = [text for name, text in chosen.items() if name.lower() == table.lower()]
        described = exact[0] if exact else f"Too many to describe at once. Give `table`: {', '.join(chosen)}"
    return f"Dialect: {source.dialect}\n\n{described}"
