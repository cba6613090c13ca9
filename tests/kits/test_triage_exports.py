"""Exports as help desks and spreadsheets save them. Every ticket here is made up."""

import csv
import io
import json
import random

import pytest
from askers import module_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import ENCODINGS, joined, one_of

from pawl import PawlError

read_export = module_of("triage", "_tickets").read_export
BODY = 'Le café; "fermé", encore\nà 9h'
TABLE = [
    ["Ticket ID", "Created at", "Requester", "Subject", "Description", "Status", "Solution"],
    ["1001", "2026-01-25 09:30", "Will Sample", "Sync", BODY, "Solved", "Hello Will, it will sync."],
    ["1002", "2026-02-01 10:00", "Bo Sample", "Print", "How? thanks, bo", "Open", ""],
]
RECORDS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]
TICKETS = [
    ("1001", "2026-01-25", "solved", "Sync", BODY, "Hello [name], it will sync."),
    ("1002", "2026-02-01", "open", "Print", "How? thanks, [name]", ""),
]


def table(rows=TABLE, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, order=None, **columns):
        (tmp_path / "export").write_bytes(content if isinstance(content, bytes) else content.encode())
        settings = {"tickets": "export", "ticket_columns": columns, "date_order": order}
        return list(read_export(tmp_path, settings).values())

    return read


SAVED = {
    "commas": table(),
    "semicolons in Windows-1252": table(delimiter=";").encode("cp1252"),
    "tabs in UTF-16": table(delimiter="\t").encode("utf-16"),
    "UTF-16 without its mark": table().encode("utf-16-le"),
    "bars, all quoted": table(delimiter="|", quoting=csv.QUOTE_ALL),
    "a mark and a sep line": f"sep=;\r\n{table(delimiter=';')}".encode("utf-8-sig"),
    "titles and a total": table([["Tickets, by date"], ["Exported", "today"], [], *TABLE, [], ["Total: 2"]]),
    "old Mac line ends": table(lineterminator="\r"),
    "two pages joined": table([*TABLE[:2], *TABLE]),
    "other columns, in another order": table([[*reversed(row), "extra"] for row in TABLE]),
    "ids through a spreadsheet": table().replace("1001", "1001.0").replace("1002", '"=""1002"""'),
    "padded with NULs": table().replace("Sync", "Sync\0\0"),
    "JSON lines": "\n\n".join(map(json.dumps, RECORDS)),
    "a JSON list": json.dumps(RECORDS, indent=2),
    "an API's page": json.dumps(
        {
            "tickets": [
                each | {"Ticket ID": int(each["Ticket ID"]), "Requester": {"name": each["Requester"]}}
                for each in RECORDS
            ]
        }
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_every_way_of_saving_gives_the_same_tickets(read, how):
    assert read(SAVED[how]) == TICKETS


def test_columns_in_another_language_can_be_named(read):
    (ticket,) = read("Nr;Beschreibung\n7;Es klemmt\n", id="Nr", body="Beschreibung")
    assert (ticket.id, ticket.body) == ("7", "Es klemmt")


def dated(*dates):
    return table([["id", "subject", "created"], *([n, "Hello", date] for n, date in enumerate(dates))])


@pytest.mark.parametrize(
    "date",
    [
        *("2026-01-25T09:30:00Z", "2026/1/25", "20260125", "25.01.2026", "1/25/26 9:30 AM", "46047", "1769333400"),
        *("Jan 25, 2026", "25th January 2026 09:30", "25/Jan/26 9:30 AM", "Sun, 25 Jan 2026 09:30:00 +0100"),
    ],
)
def test_the_spellings_of_a_date(read, date):
    assert read(dated(date))[0].created == "2026-01-25"


def test_a_date_that_reads_two_ways_is_never_guessed(read):
    assert "ambiguous: set `date_order`" in read(dated("01/02/2026"))[0].created
    assert read(dated("01/02/2026"), order="month-first")[0].created == "2026-01-02"
    assert read(dated("01/02/2026", "25/02/2026"))[0].created == "2026-02-01"
    assert read(dated("last week"))[0].created.startswith("unreadable")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("", "it is empty"),
        (b"PK\x03\x04\x14\0\0\0", "Export it as CSV"),
        ("Nr;Beschreibung\n7;private\n", "ticket_columns"),
        ("id,body\n1,fine\n2,private, too\n", "line 3 has more cells"),
        ('id,body\n1,"two\nlines"\n2,"private\n', "line 4 has a stray or unclosed quote"),
        ("id,body\n1,fine\n1,private\n", "line 3 has the id of an earlier one"),
        ("id,body\n,private\n", "line 2 has no id"),
        ('{"id": 1, "body": "fine"}\n{"id": 2, "body": "private', "line 2 does not start a whole JSON object"),
    ],
)
def test_a_broken_export_is_named_with_its_fix_and_never_quoted(read, content, advice):
    with pytest.raises(PawlError, match=advice) as refusal:
        read(content)
    assert "private" not in str(refusal.value).partition("export:")[2]


@given(st.lists(joined(',;|"é{ x\n\t', 12).map("a{}z".format), min_size=3, max_size=3), one_of(*",;|\t"), ENCODINGS)
def test_any_text_comes_back_as_it_was_written(read, bodies, delimiter, encoding):
    text = table([["id", "body"], *enumerate(bodies)], delimiter=delimiter)
    assert [each.body for each in read(text.encode(encoding))] == bodies


def test_a_damaged_export_is_read_or_refused_but_never_crashes(read):
    chance, refused = random.Random(2), 0
    for _ in range(500):
        saved = chance.choice(list(SAVED.values()))
        data = bytearray(saved if isinstance(saved, bytes) else saved.encode())
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice(b'",;\n\r\0{[9/\xff')
        try:
            read(bytes(data))
        except PawlError:
            refused += 1
    assert 50 < refused < 450
