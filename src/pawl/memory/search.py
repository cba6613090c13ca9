"""Ranked search with SQLite's FTS5. The index is built for each query, so it is never out of date."""

import re
from collections.abc import Sequence
from contextlib import closing

MOST_RESULTS = 8


def rank(query: str, documents: Sequence[tuple[str, str]]) -> list[int]:
    """The positions of the (title, text) pairs that best match any word of `query`, best first."""
    import sqlite3

    words = re.findall(r"[^\W_]+", query)[:50]
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE d USING fts5(title, text, tokenize='porter unicode61')")
        database.executemany("INSERT INTO d VALUES (?, ?)", documents)
        rows = database.execute(
            "SELECT rowid - 1 FROM d WHERE d MATCH ? ORDER BY bm25(d, 5, 1) LIMIT ?",
            (" OR ".join(f'"{word}"' for word in words), MOST_RESULTS),
        )
        found = [number for (number,) in rows]
    # FTS5 finds neither part of a word nor words in scripts that are written without spaces.
    phrase = query.strip().casefold()
    found = found or [n for n, document in enumerate(documents) if phrase in " ".join(document).casefold()]
    return found[:MOST_RESULTS]
