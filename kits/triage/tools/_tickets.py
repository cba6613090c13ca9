"""The export as tickets. Only these fields are kept; its other columns go no further."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from pawl import PawlError, ToolContext, ToolError

from ._dates import order_shown, spell
from ._personal import scrub
from ._rows import Unreadable, read_rows

SAMPLE = Path(__file__).parent.parent / "data/sample_tickets.csv"
LARGEST = 50_000_000  # bytes
Id = Annotated[str, Field(coerce_numbers_to_str=True)]  # a model writes ticket 1001 as a number


class Ticket(NamedTuple):
    id: str
    created: str
    status: str
    subject: str
    body: str
    resolution: str


def read_export(root: Path, settings: Any) -> dict[str, Ticket]:
    """By id. It is the tools' check too, so a bad export is refused before a model is paid."""
    path = root / os.path.expanduser(settings["tickets"] or SAMPLE)
    try:
        if not path.is_file():
            raise Unreadable("there is no such file", "Correct `tickets` in agent.yaml.")
        if path.stat().st_size > LARGEST:
            raise Unreadable(f"it is over {LARGEST:,} bytes", "Export a shorter period.")
        return _parse(path.read_bytes(), tuple(settings["ticket_columns"].items()), settings["date_order"])
    except Unreadable as error:
        raise PawlError(f"Cannot read {path}: {error.args[0]}.", error.args[1]) from None
    except OSError as error:
        raise PawlError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from None


def ticket(ctx: ToolContext, id: str) -> Ticket:
    if found := read_export(ctx.root, ctx.settings).get(_key(id)):
        return found
    where = ctx.settings["tickets"] or "the made-up sample (`tickets` in agent.yaml names your own export)"
    raise ToolError(f"There is no ticket {id} in {where}. Check the id, or use search_tickets.")


def _key(id: str) -> str:
    """A spreadsheet may have turned 1001 into 1001.0, '1001 or ="1001"."""
    return re.sub(r"\.0+$", "", id.strip("#='\" ")).upper()


@lru_cache(maxsize=1)  # every call needs the whole export
def _parse(data: bytes, columns: tuple[tuple[str, str], ...], order: str | None) -> dict[str, Ticket]:
    rows = read_rows(data, dict(columns))
    order = order or order_shown(row.get("created", "") for _, row in rows)
    found: dict[str, Ticket] = {}
    for line, row in rows:
        if not (row.get("subject") or row.get("body")):
            continue  # a blank row, a total or a footnote
        if not (id := _key(row.get("id", ""))):
            raise Unreadable(f"the ticket at line {line} has no id", "Give it one, or delete it.")
        texts = (
            scrub(row.get(field, ""), row.get("customer", ""), by_customer=field != "resolution")
            for field in ("subject", "body", "resolution")
        )
        new = Ticket(id, spell(row.get("created", ""), order), row.get("status", "").lower().rstrip("."), *texts)
        if found.setdefault(id, new) != new:
            raise Unreadable(f"the ticket at line {line} has the id of an earlier one", "Export one row a ticket.")
    return found
