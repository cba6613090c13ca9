"""An export's rows, from CSV or JSON as help desks and spreadsheets save them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from pawl import decode

# What help desks call each field, the likeliest first.
NAMES = {
    "id": "ticket id, ticket number, ticket no, ticket #, issue key, case number, id, ticket, key, number, #",
    "subject": "subject, ticket subject, title, summary",
    "body": "body, description text, description, ticket description, message, text, content, details",
    "status": "status, ticket status, state",
    "resolution": "solution, resolution notes, resolution, answer, reply",
    "created": "created, created at, created on, created date, created time, date created, date, opened, opened at",
    "customer": "customer, customer name, requester, requester name, reporter, contact, contact name, name, full name, "
    "first name, last name, from",
}
NO_COLUMNS = "no column for a ticket's id, or none for its text"
NAME_THEM = "Name them under `ticket_columns` in agent.yaml."
HEADER_WITHIN = 50  # rows
Row = tuple[int, dict[str, str]]  # its first line, and its values by field


class Unreadable(Exception):
    """A problem and its fix. They quote nothing: any cell may be personal."""


def read_rows(data: bytes, own_names: Mapping[str, str]) -> list[Row]:
    names = {field: [_plain(name) for name in listed.split(",")] for field, listed in NAMES.items()}
    names |= {field: [_plain(name)] for field, name in own_names.items()}
    text = _text(data)
    records = _json(text) if re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', text) else _csv(text, names)
    rows = [(line, _fields(record, names)) for line, record in records]
    if rows and not any(_is_enough(fields) for _, fields in rows):
        raise Unreadable(f"it has {NO_COLUMNS}", NAME_THEM)
    return rows


def _text(data: bytes) -> str:
    text = decode(data)[0]
    if "\0" in text[:2]:  # UTF-16 without its mark
        text = data.decode("utf-16-be" if text[0] == "\0" else "utf-16-le", "replace")
    if not text.strip():
        raise Unreadable("it is empty", "Export it again.")
    if "\0" in text[:30]:  # as in a workbook. Further on, it is the padding of a fixed-width field
        raise Unreadable("it is not text", "Export it as CSV, in UTF-8.")
    return unicodedata.normalize("NFC", re.sub(r"[\0\x1a\ufeff]", "", re.sub(r"\r+\n|\r", "\n", text)))


def _plain(name: str) -> str:
    return re.sub(r"[^\w#]|_", "", re.sub(r"\(.*\)", "", name)).casefold()


def _fields(record: Mapping[str, str], names: Mapping[str, list[str]]) -> dict[str, str]:
    found = {field: [record[name].strip() for name in listed if name in record] for field, listed in names.items()}
    # Every name counts, since each is to be taken out of the text.
    return {field: " ".join(values) if field == "customer" else values[0] for field, values in found.items() if values}


def _is_enough(fields: Mapping[str, str]) -> bool:
    return "id" in fields and ("subject" in fields or "body" in fields)


def _csv(text: str, names: Mapping[str, list[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separator, above, header = _header(text, names)
    line = above + 1
    reader = csv.reader(islice(io.StringIO(text), above, None), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise Unreadable(f"line {line} has more cells than the header", f"Quote text that has a `{separator}`.")
            if [_plain(cell) for cell in cells[: len(header)]] != header:  # pages that were joined repeat it
                yield line, dict(reversed(list(zip(header, cells, strict=False))))  # of two alike, the first counts
            line = above + reader.line_num + 1
    except csv.Error:
        raise Unreadable(f"the row at line {line} has a stray or unclosed quote", "Mend it, or export again.") from None


def _header(text: str, names: Mapping[str, list[str]]) -> tuple[str, int, list[str]]:
    """The separator and the line that name the most fields. Titles may stand above it."""
    found = []
    for number, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN), 1):
        for separator in ",;\t|":
            header = [_plain(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
            if _is_enough(fields := _fields(dict.fromkeys(header, ""), names)):
                found.append((len(fields), (separator, number, header)))
    if not found:
        raise Unreadable(f"its first {HEADER_WITHIN} lines have {NO_COLUMNS}", NAME_THEM)
    return max(found, key=lambda each: each[0])[1]


def _json(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """An object a line, a list of them, or an API's page that holds such a list."""
    decoder, line, counted, end = json.JSONDecoder(strict=False), 1, 0, 0
    while start := re.compile(r"[^\s,\[\]]").search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        value = None
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(text, counted)
        if not isinstance(value, dict):
            raise Unreadable(f"line {line} does not start a whole JSON object", "Mend it, or export again.")
        page = next((value[key] for key in ("tickets", "results", "data") if isinstance(value.get(key), list)), [value])
        yield from ((line, _flat(record)) for record in page if isinstance(record, dict))


def _flat(record: dict[str, Any]) -> dict[str, str]:
    """`{"requester": {"name": ...}}` has a `requester name`."""
    flat = {}
    for key, value in record.items():
        for inner, item in value.items() if isinstance(value, dict) else [("", value)]:
            if not isinstance(item, dict | list):
                flat[_plain(key + inner)] = "" if item is None else unicodedata.normalize("NFC", str(item))
    return flat
