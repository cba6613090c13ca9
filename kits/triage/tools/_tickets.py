"""The export as tickets. Only these fields are kept; its other columns go no further."""

import re
from pathlib import Path
from typing import NamedTuple

from pawl import ToolContext, ToolError

from ._dates import order_shown, spell
from ._personal import scrub
from ._rows import Row, Unreadable, read_rows

SAMPLE = Path(__file__).parent.parent / "data/sample_tickets.csv"
LARGEST = 50_000_000  # bytes


class Ticket(NamedTuple):
    id: str
    created: str
    status: str
    subject: str
    body: str
    resolution: str


def tickets(ctx: ToolContext) -> dict[str, Ticket]:
    path = ctx.root / Path(ctx.settings["tickets"] or SAMPLE).expanduser()
    try:
        if not path.is_file():
            raise Unreadable("there is no such file. Correct `tickets` in agent.yaml")
        if path.stat().st_size > LARGEST:
            raise Unreadable(f"it is over {LARGEST:,} bytes. Export a shorter period")
        return _gather(read_rows(path.read_bytes(), ctx.settings["ticket_columns"]), ctx.settings["date_order"])
    except (Unreadable, OSError) as error:
        raise ToolError(f"Cannot read {path}: {error}. Only the user can mend this.") from None


def ticket(ctx: ToolContext, id: str) -> Ticket:
    if found := tickets(ctx).get(_key(id)):
        return found
    where = ctx.settings["tickets"] or "the sample data (`tickets` in agent.yaml names your own export)"
    raise ToolError(f"There is no ticket {id} in {where}. Check the id, or use search_tickets.")


def _key(id: str) -> str:
    """A spreadsheet may have turned 1001 into 1001.0, '1001 or ="1001"."""
    return re.sub(r"\.0+$", "", id.strip("#='\" ")).upper()


def _gather(rows: list[Row], order: str | None) -> dict[str, Ticket]:
    order = order or order_shown(row.get("created", "") for _, row in rows)
    found: dict[str, Ticket] = {}
    for line, row in rows:
        if not (row.get("subject") or row.get("body")):
            continue  # a blank row, a total or a footnote
        if not (id := _key(row.get("id", ""))):
            raise Unreadable(f"the ticket at line {line} has no id. Give it one, or delete it")
        texts = (scrub(row.get(field, ""), row.get("customer", "")) for field in ("subject", "body", "resolution"))
        new = Ticket(id, spell(row.get("created", ""), order), row.get("status", "").lower(), *texts)
        if found.setdefault(id, new) != new:
            raise Unreadable(f"the ticket at line {line} has the id of an earlier one. Export one row for each ticket")
    return found
