"""SQLite. A reading connection is held read-only by SQLite itself, whatever SQL it is given."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pawl import ToolError

from ._rows import TIMED_OUT, Rows

MAX_VALUE = 100_000_000  # bytes; a query can build a value of any size
TABLES = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1"
# FTS tables ask for data_version as they are read.
DESCRIBING = ("table_info", "table_xinfo", "foreign_key_list", "index_list", "index_info", "data_version")


class Sqlite:
    dialect = "sqlite"

    def __init__(self, path: Path, timeout: float) -> None:
        self._path, self._timeout = path, timeout

    def tables(self) -> dict[str, str]:
        with self._connect("ro") as connection:
            return dict(connection.execute(TABLES))

    def read(self, sql: str, limit: int) -> Rows:
        with self._connect("ro") as connection:
            connection.execute("PRAGMA query_only = ON")  # temporary tables too
            connection.set_authorizer(_this_file_only)
            cursor = connection.execute(sql)
            return Rows([column[0] for column in cursor.description or ()], cursor.fetchmany(limit))

    def write(self, sql: str) -> int:
        with self._connect("rw") as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(sql).fetchall()
            return int(connection.execute("SELECT changes()").fetchone()[0])

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection]:
        uri = f"{self._path.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(uri, self._timeout, isolation_level=None, uri=True)) as connection:
                connection.text_factory = lambda data: data.decode(errors="replace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE)
                timer = threading.Timer(self._timeout, connection.interrupt)
                timer.start()
                try:
                    yield connection
                finally:
                    timer.cancel()
                    timer.join()
        except sqlite3.Error as error:
            late = str(error) == "interrupted"
            raise ToolError(TIMED_OUT.format(self._timeout) if late else f"SQLite says: {error}") from None


def _this_file_only(action: int, subject: str | None, *_: str | None) -> int:
    """`mode=ro` guards one file; ATTACH and VACUUM INTO would reach others, and a pragma could undo query_only."""
    refused = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and subject not in DESCRIBING)
    return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK
