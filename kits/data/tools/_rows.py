"""A query's result, and how the model is shown it."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

MAX_ROWS = 1000
MAX_CELL = 1000  # characters
ROOM = 15_000  # characters; past this the runner would cut rows out of the middle
TIMED_OUT = "The statement timed out after {:g} seconds (`query_timeout`). Filter earlier, or join less."


class Rows(NamedTuple):
    columns: list[str]
    rows: Sequence[Sequence[Any]]


def render(result: Rows) -> str:
    """`result` holds one row more than the limit when the query had more."""
    count = min(len(result.rows), MAX_ROWS)
    lines = [", ".join(result.columns)]
    room = ROOM - len(lines[0])
    for row in result.rows[:count]:
        line = ", ".join(map(_cell, row))
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    more, shown = len(result.rows) > count, len(lines) - 1
    rows = "1 row" if count == 1 else f"{count:,} rows"
    notes = [f"Stopped at {rows}: the query has more." if more else f"{rows}."]
    if shown < count:
        notes.append(f"Only the first {shown:,} fit here.")
    if more or shown < count:
        notes.append("Aggregate or filter in SQL; don't total these.")
    return "\n".join([" ".join(notes), *lines])


def _cell(value: object) -> str:
    """Text is quoted, so that NULL, "NULL" and "" all differ and a line is always a row."""
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, int | float | Decimal):
        return str(value)
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    rest = f" (and {len(text) - MAX_CELL:,} more characters)" if len(text) > MAX_CELL else ""
    return json.dumps(text[:MAX_CELL], ensure_ascii=False) + rest
