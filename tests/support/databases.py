"""A small shop, in SQLite and on a real PostgreSQL server."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from shells import eventually

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers (id), cents INTEGER, status TEXT);
CREATE VIEW paid AS SELECT * FROM orders WHERE status = 'paid';
INSERT INTO customers VALUES (1, 'Acme'), (2, 'Zoë & Co');
INSERT INTO orders VALUES (1, 1, 1250, 'paid'), (2, 2, 800, 'paid'), (3, 2, 9900, 'cancelled');
"""
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "  # without end


def sqlite_shop(path, more=""):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {SHOP} {more}")
    return path


@contextmanager
def postgres_server():
    """Yields its programs' folder and its port. Its socket file is in /tmp, where PostgreSQL puts it by default."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    owner = {"user": "nobody"} if os.getuid() == 0 else {}  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as data:
        if owner:
            shutil.chown(data, **owner)
        options = {"cwd": data, "stdout": subprocess.DEVNULL, **owner}
        create = [programs / "initdb", "-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(create, check=True, **options)
        with subprocess.Popen([programs / "postgres", "-D", data, "-p", str(port), "-k", "/tmp"], **options) as server:
            try:
                ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "test"]
                assert eventually(lambda: subprocess.run(ready).returncode == 0)
                yield programs, port
            finally:
                server.terminate()
