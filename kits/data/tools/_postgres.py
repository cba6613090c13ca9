"""PostgreSQL. Each read has a connection of its own, in a read-only transaction that is never committed."""

import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pawl import PawlError, ToolError

from ._rows import TIMED_OUT, Rows

if TYPE_CHECKING:
    from psycopg import Connection

# The password runs to the last @. libpq stops at the first, and would quote the rest in an error as the host's name.
URL = re.compile(r"[^:]+://(?:([^:/]*):(?!\d+/[^@]*\?\w+=)(.*)@)?(.*)", re.DOTALL)
# Python has no date `infinity`, and would show an interval of one month as 30 days.
AS_TEXT = ("date", "time", "timetz", "timestamp", "timestamptz", "interval")
TABLES = """
SELECT c.oid::regclass::text, concat(
    CASE WHEN c.relkind IN ('v', 'm') THEN 'VIEW ' ELSE 'TABLE ' END, c.oid::regclass,
    ' -- ' || obj_description(c.oid, 'pg_class'),
    (SELECT string_agg(concat(
        E'\\n  ', quote_ident(attname), ' ', format_type(atttypid, atttypmod),
        (SELECT ' (' || string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) || ')'
         FROM pg_enum WHERE enumtypid = atttypid),
        CASE WHEN attnotnull THEN ' NOT NULL' END, ' -- ' || col_description(c.oid, attnum)), '' ORDER BY attnum)
     FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    (SELECT string_agg(E'\\n  ' || pg_get_constraintdef(oid), '' ORDER BY conname)
     FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u', 'f', 'c')))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY 1
"""


class Postgres:
    dialect = "postgres"

    def __init__(self, url: str, timeout: float) -> None:
        self._options, self._timeout = options_of(url), timeout

    def tables(self) -> dict[str, str]:
        with self._connect(read_only=True) as connection:
            return dict(connection.execute(TABLES).fetchall())

    def read(self, sql: str, limit: int) -> Rows:
        """A server-side cursor sends only the rows asked for. It takes one query, so no COMMIT, SET or COPY."""
        with self._connect(read_only=True) as connection, connection.cursor("pawl") as cursor:
            cursor.execute(sql.encode())
            return Rows([column.name for column in cursor.description or ()], cursor.fetchmany(limit))

    def write(self, sql: str) -> int:
        with self._connect(read_only=False) as connection:
            changed = connection.execute(sql.encode(), binary=True).rowcount  # that protocol takes one statement
            connection.commit()
            return max(changed, 0)

    @contextmanager
    def _connect(self, read_only: bool) -> Iterator["Connection[Any]"]:
        import psycopg
        from psycopg.types.string import TextLoader

        try:
            with closing(psycopg.connect(**self._options)) as connection:
                connection.read_only = read_only
                for name in AS_TEXT:
                    connection.adapters.register_loader(name, TextLoader)
                connection.execute(f"SET LOCAL statement_timeout = {math.ceil(self._timeout * 1000)}".encode())
                yield connection
        except psycopg.errors.QueryCanceled:
            raise ToolError(TIMED_OUT.format(self._timeout)) from None
        except psycopg.Error as error:
            said = [error.diag.message_primary or str(error), error.diag.message_detail, error.diag.message_hint]
            raise ToolError(f"PostgreSQL says: {' '.join(filter(None, said))}") from None


def options_of(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    user, password, rest = URL.findall(url)[0]
    try:
        given = conninfo_to_dict(f"postgresql://{rest}")
    except (ProgrammingError, UnicodeError):  # whose text quotes the URL
        raise PawlError("The database's URL cannot be read.", "Write postgresql://USER:PASSWORD@HOST/NAME.") from None
    login = {key: unquote(value) for key, value in (("user", user), ("password", password)) if value}
    return {"connect_timeout": 10, "application_name": "pawl", "client_encoding": "utf8", **given, **login}
