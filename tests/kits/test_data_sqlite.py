"""The data kit's tools on real SQLite files."""

import signal
import sqlite3
import threading
from contextlib import closing

import pytest
from askers import module_of
from databases import COUNTING, sqlite_shop
from desks import tools_of

from pawl import ToolError

Sqlite = module_of("data", "_sqlite").Sqlite


@pytest.fixture
def shop(tmp_path):
    return sqlite_shop(tmp_path / "my shop #1?.db")


@pytest.fixture
def use(shop):
    with tools_of("data", shop.parent, database=shop.name) as use:
        yield use


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders",
        "WITH few AS (SELECT 1) UPDATE orders SET cents = 0 RETURNING id",
        "DROP VIEW paid",
        "SELECT 1; DELETE FROM orders",
        "CREATE TEMP TABLE copy AS SELECT * FROM orders",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_with_no_parser_the_connection_refuses_a_write(shop, monkeypatch, sql):
    monkeypatch.chdir(shop.parent)
    before = files(shop.parent)
    with pytest.raises(ToolError, match=r"readonly|authoriz|one statement"):
        Sqlite(shop, 5).read(sql, 10)
    assert files(shop.parent) == before


def test_with_a_writable_connection_the_parser_refuses_a_write(shop, use, monkeypatch):
    source = module_of("data", "_database").Sqlite  # the class that the tools use
    monkeypatch.setattr(source, "read", lambda self, sql, limit: self.write(sql))
    assert "propose_write" in use("run_query", sql="DELETE FROM orders").text
    assert source(shop, 5).read("DELETE FROM orders", 1) == 3  # they were all there, and only the parser kept them


def test_the_schema_shows_keys_and_views_and_a_large_one_is_read_by_name(shop, use):
    text = use("describe_schema").text
    assert text.startswith("Dialect: sqlite") and "REFERENCES customers (id)" in text and "CREATE VIEW paid" in text
    assert "There are: customers, orders, paid" in use("describe_schema", table="sales").text
    with closing(sqlite3.connect(shop)) as connection:
        columns = ", ".join(f"column_{n} TEXT" for n in range(300))
        connection.executescript("".join(f"CREATE TABLE orders_{n} ({columns});" for n in range(4)))
    assert "Give `table`: customers, orders, orders_0" in use("describe_schema").text
    assert "cents INTEGER" in use("describe_schema", table="Orders").text


def test_values_stay_apart_and_a_line_is_a_row(use):
    sql = "SELECT NULL a, 'NULL' b, '' c, 'Zoë, ' || char(10) d, x'0001' e, 1.5 f, CAST(x'ff' AS TEXT) g"
    assert use("run_query", sql=sql).text.splitlines() == [
        "1 row.",
        "a, b, c, d, e, f, g",
        'NULL, "NULL", "", "Zoë, \\n", <2 bytes>, 1.5, "\ufffd"',
    ]
    assert "no such column: price" in use("run_query", sql="SELECT price FROM orders").text


@pytest.mark.parametrize("ending", ["", "LIMIT 1001", "LIMIT -1;", "-- LIMIT 5", "WHERE 'LIMIT 5' <> ''"])
def test_results_stop_at_1000_rows_and_say_so(use, ending):
    note, _, *rows = use("run_query", sql=f"{COUNTING} SELECT i FROM n {ending}").text.splitlines()
    assert note.startswith("Stopped at 1,000 rows") and rows == [str(n) for n in range(1, 1001)]


def test_a_whole_result_says_so_and_a_wide_one_says_how_much_fits(use):
    assert use("run_query", sql=f"{COUNTING} SELECT i FROM n LIMIT 1000").text.startswith("1,000 rows.\n")
    note, _, *rows = use("run_query", sql=f"{COUNTING} SELECT hex(zeroblob(600)) FROM n LIMIT 50").text.splitlines()
    assert note.startswith(f"50 rows. Only the first {len(rows)} fit") and "200 more characters" in rows[-1]


def test_a_query_times_out(shop):
    with tools_of("data", shop.parent, database=f"sqlite:///{shop}", query_timeout=0.05) as use:
        assert "timed out after 0.05 seconds" in use("run_query", sql=f"{COUNTING} SELECT count(*) FROM n").text


def test_ctrl_c_stops_a_query(shop):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
            Sqlite(shop, 86400).read(f"{COUNTING} SELECT count(*) FROM n", 1)
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_database_in_use_with_a_write_ahead_log_and_full_text_search_is_read(shop, use):
    with closing(sqlite3.connect(shop)) as live:
        live.executescript(
            "PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('late')"
        )
        assert use("run_query", sql="SELECT * FROM notes WHERE notes MATCH 'late'").text == '1 row.\nbody\n"late"'


def test_an_approved_write_is_one_statement_and_keeps_foreign_keys(use):
    assert "FOREIGN KEY" in use("propose_write", sql="DELETE FROM customers").text
    assert "one statement" in use("propose_write", sql="DELETE FROM orders; DELETE FROM customers").text
    assert use("propose_write", sql="DELETE FROM orders;").text == "Approved and run. Rows changed: 3."
