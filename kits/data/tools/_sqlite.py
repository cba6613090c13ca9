"""SQLite. A reading connection is held read-only by SQLite itself, whatever SQL it is given."""

import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from pawl import ToolError

from ._rows import TIMED_OUT, Rows

T = TypeVar("T")
STEPS = 1000  # of SQLite's virtual machine, between looks at whether to stop
MAX_VALUE = 100_000_000  # bytes; a query can build a value of any size
TABLES = "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1"
# FTS tables ask for data_version as they are read.
DESCRIBING = ("table_info", "table_xinfo", "foreign_key_list", "index_list", "index_info", "data_version")


class Sqlite:
    dialect = "sqlite"

    def __init__(self, path: Path, timeout: float) -> None:
        self._path, self._timeout = path, timeout

    def tables(self) -> dict[str, str]:
        return self._run("ro", lambda connection: dict(connection.execute(TABLES)))

    def read(self, sql: str, limit: int) -> Rows:
        def fetch(connection: sqlite3.Connection) -> Rows:
            connection.execute("PRAGMA query_only = ON")  # temporary tables too
            connection.set_authorizer(_this_file_only)
            cursor = connection.execute(sql)
            return Rows([column[0] for column in cursor.description or ()], cursor.fetchmany(limit))

        return self._run("ro", fetch)

    def write(self, sql: str) -> int:
        def change(connection: sqlite3.Connection) -> int:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(sql).fetchall()
            return int(connection.execute("SELECT changes()").fetchone()[0])

        return self._run("rw", change)

    def _run(self, mode: str, work: Callable[[sqlite3.Connection], T]) -> T:
        """In another thread, since a thread that is inside SQLite can be stopped neither by a timeout nor by Ctrl-C."""
        uri, stop = f"{self._path.absolute().as_uri()}?mode={mode}", threading.Event()

        def connected() -> T:
            with closing(sqlite3.connect(uri, self._timeout, isolation_level=None, uri=True)) as connection:
                connection.text_factory = lambda data: data.decode(errors="replace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE)
                connection.set_progress_handler(stop.is_set, STEPS)
                return work(connection)

        with ThreadPoolExecutor(1) as pool:
            try:
                outcome = pool.submit(connected)
                wait([outcome], self._timeout)
            finally:
                stop.set()
        try:
            return outcome.result()
        except sqlite3.Error as error:
            late = str(error) == "interrupted"
            raise ToolError(TIMED_OUT.format(self._timeout) if late else f"SQLite says: {error}") from None


def _this_file_only(action: int, subject: str | None, *_: str | None) -> int:
    """`mode=ro` guards one file; ATTACH and VACUUM INTO would reach others, and a pragma could undo query_only."""
    refused = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and subject not in DESCRIBING)
    return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK
