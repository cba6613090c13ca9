"""Dates in their many spellings. One that could be read two ways is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?!\d)")
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
CLOCK = re.compile(r"\d\d?:\d\d\S*")
SPREADSHEET_EPOCH = date(1899, 12, 30)


def order_shown(values: Iterable[str]) -> str | None:
    """The order that a column's own dates prove, as 25/01/2026 does."""
    pairs = [(int(found[1]), int(found[2])) for value in values if (found := YEAR_LAST.match(value))]
    orders = {"day-first" if first > 12 else "month-first" for first, second in pairs if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def spell(value: str, order: str | None) -> str:
    """As 2026-01-25, or else why not. A doubtful date does not hold up its ticket."""
    if (found := YEAR_LAST.match(value)) and not order and _is_ambiguous(int(found[1]), int(found[2])):
        return f"{found[0]} (ambiguous: set `date_order` in agent.yaml to day-first or month-first)"
    with suppress(ValueError, OverflowError):
        return _read(value, order).isoformat()
    return "unreadable (export dates as YYYY-MM-DD)" if value else ""


def _is_ambiguous(first: int, second: int) -> bool:
    return first != second and 1 <= first <= 12 and second <= 12


def _read(value: str, order: str | None) -> date:
    if re.fullmatch(r"\d{5}([.,]\d+)?", value):
        return SPREADSHEET_EPOCH + timedelta(int(value[:5]))
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", value):  # seconds or milliseconds since 1970
        return datetime.fromtimestamp(int(value[:10]), UTC).date()
    if found := YEAR_FIRST.match(value):
        return date(int(found[1]), int(found[3]), int(found[4]))
    if found := YEAR_LAST.match(value):
        day, month, year = map(int, found.groups())
        if order == "month-first" or (not order and month > 12):
            day, month = month, day
    else:
        (month,) = [MONTHS.index(word) + 1 for word in re.findall(r"\b[a-z]{3}", value.lower()) if word in MONTHS]
        day, year = map(int, re.findall(r"\d+", CLOCK.sub("", value))[:2])
        if day > 31:
            day, year = year, day
    return date(year + 2000 if year < 100 else year, month, day)
