"""The only way to change the database. Being `write_gated`, its body runs only once a person has approved the SQL."""

from pawl import ToolContext, tool

from ._database import database


@tool("write_gated")
def propose_write(ctx: ToolContext, sql: str) -> str:
    """Put one exact SQL statement to a person for approval. As its purpose, say how many rows it should change."""
    key = "write_database" if ctx.settings["write_database"] else "database"
    changed = database(ctx.root, ctx.settings.values, key).write(sql)
    return f"Approved and run. Rows changed: {changed:,}."
