"""Read from the database, through two layers that don't rely on each other."""

from pawl import ToolContext, require_extra, tool

from ._database import database, ready
from ._parser import check_read
from ._rows import MAX_ROWS, render


@tool("read_only", check=ready)
def run_query(ctx: ToolContext, sql: str) -> str:
    """Run one SELECT. Results stop at 1,000 rows, so count and add up in SQL."""
    require_extra("data", "sqlglot")
    source = database(ctx.root, ctx.settings.values)
    check_read(sql, source.dialect)
    return render(source.read(sql, MAX_ROWS + 1))
