"""The first layer: SQL that is not plainly one read never reaches the database."""

import logging
import re

from pawl import ToolError

INSTEAD = "run_query takes one SELECT. To change data, use propose_write."
# Functions that act. A read-only transaction stops the first few, but not those that reach files or other sessions.
ACTING = re.compile(
    r"nextval|setval|set_config|lo_\w+|lowrite|dblink\w*|query_to_xml\w*|ts_stat|ts_rewrite|load_extension"
    r"|pg_(terminate|cancel|reload|rotate|promote|notify|(try_)?advisory|read|ls|file|stat_file|stat_\w*reset|switch"
    r"|create|copy|drop|backup|logical|replication|wal_replay)\w*",
    re.IGNORECASE,
)


def check_read(sql: str, dialect: str) -> None:
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns on stderr of each statement that it doesn't know
    try:
        statements = [each for each in sqlglot.parse(sql, dialect) if each and not isinstance(each, exp.Semicolon)]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        problem = str(error).partition("\n")[0]
        raise ToolError(f"That could not be parsed as {dialect} SQL, so it did not run: {problem}") from None
    if len(statements) != 1:
        raise ToolError(f"That is {len(statements)} statements. {INSTEAD}")
    if not isinstance(statements[0], exp.Query | exp.Values):
        raise ToolError(f"That is not a query. {INSTEAD}")
    for node in statements[0].walk():
        hidden = isinstance(node, exp.CTE) and not isinstance(node.this, exp.Query | exp.Values)
        if hidden or isinstance(node, exp.DML | exp.Into | exp.Lock):
            raise ToolError(f"That query writes or locks ({(node.this if hidden else node).key.upper()}). {INSTEAD}")
        if isinstance(node, exp.Anonymous) and ACTING.fullmatch(node.name):
            raise ToolError(f"{node.name}() does more than read the database. {INSTEAD}")
