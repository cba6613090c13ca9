"""The first layer alone: no database is there to refuse what it lets through."""

import random

import pytest
from askers import module_of

from pawl import ToolError

check_read = module_of("data", "_parser").check_read
WRITES = [
    "DELETE FROM orders",
    "update orders set cents = 0",
    "INSERT INTO customers SELECT 9, 'Eve' RETURNING id",
    "DROP TABLE orders",
    "CREATE TABLE copy AS SELECT * FROM orders",
    "ALTER TABLE orders ADD note TEXT",
    "WITH few AS (SELECT 1) DELETE FROM orders",
    "SELECT 1; DELETE FROM orders",
    "SELECT 1; SELECT 2",
    "COMMIT",
    "VACUUM",
    "-- nothing",
    "SELECT 'unfinished",
]
DIALECTS = {
    "sqlite": [
        "REPLACE INTO customers VALUES (1, 'Eve')",
        "PRAGMA user_version = 7",
        "ATTACH 'other.db' AS other",
        "SELECT load_extension('x')",
        r"SELECT '\'; DELETE FROM orders; --'",
        "SELECT 1 /* /* */; DELETE FROM orders /* */",
    ],
    "postgres": [
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "SELECT * FROM (WITH x AS (UPDATE orders SET cents = 0 RETURNING 1) SELECT * FROM x) AS y",
        "SELECT * INTO copy FROM orders",
        "SELECT 1 INTO copy UNION SELECT 2",
        "SELECT * FROM orders FOR UPDATE",
        "EXPLAIN ANALYZE DELETE FROM orders",
        "TRUNCATE orders",
        "COPY orders TO STDOUT",
        "DO $$ BEGIN DELETE FROM orders; END $$",
        "SET TRANSACTION READ WRITE",
        "SELECT nextval('ids')",
        "SELECT pg_catalog.SET_CONFIG('a', 'b', false)",
        """SELECT * FROM "pg_ls_dir"('.')""",
    ],
}
READS = [
    "SELECT count(*) FROM orders; -- all of them",
    "WITH big AS (SELECT * FROM orders WHERE cents > 1000) SELECT * FROM big UNION ALL SELECT * FROM orders",
    "SELECT 'DELETE FROM orders; --' AS \"update\", replace(status, 'a', 'b') AS lo_price FROM orders /* ; DROP */",
    "SELECT sum(cents) FILTER (WHERE status LIKE 'p%') OVER (PARTITION BY customer) FROM orders",
    "VALUES (1, 2)",
]


def refused(sql, dialect):
    try:
        check_read(sql, dialect)
    except ToolError:
        return True
    return False


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_one_plain_read_gets_through(dialect):
    assert [sql for sql in WRITES + DIALECTS[dialect] if not refused(sql, dialect)] == []
    assert [sql for sql in READS if refused(sql, dialect)] == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_case_spacing_and_comments_hide_no_write(dialect):
    chance = random.Random(8)
    gaps = [" ", "\n", "\t", "\r\n", "/**/", " /* SELECT */ ", " -- SELECT\n"]
    plain = [sql for sql in WRITES + DIALECTS[dialect] if "--" not in sql and "/*" not in sql]
    for sql in chance.choices(plain, k=200):
        disguised = "".join(chance.choice(gaps) + chance.choice([word.lower(), word.upper()]) for word in sql.split())
        assert refused(disguised, dialect), disguised
