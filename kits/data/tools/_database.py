"""From the `database:` setting to something that runs SQL. No message here quotes a URL: it may hold a password."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pawl import PawlError, ToolError, require_extra

from ._postgres import Postgres
from ._sqlite import Sqlite


def ready(root: Path, settings: Mapping[str, Any]) -> None:
    require_extra("data", "sqlglot")
    try:
        database(root, settings).tables()
    except ToolError as error:
        raise PawlError(f"The database cannot be read. {error}", "Check `database:` in agent.yaml.") from None


def database(root: Path, settings: Mapping[str, Any], key: str = "database") -> Sqlite | Postgres:
    where, timeout = expand(settings[key] or "").strip(), settings["query_timeout"]
    if re.match(r"postgres(ql)?(\+\w+)?://", where, re.IGNORECASE):
        require_extra("data", "psycopg")
        return Postgres(where, timeout)
    name = where.removeprefix("sqlite:///")
    path = root / os.path.expanduser(name)
    if os.path.isfile(path):
        return Sqlite(path, timeout)
    problem = "names no SQLite file or PostgreSQL URL" if re.search("^$|[:=@]", name) else f"names no file: {name}"
    raise PawlError(
        f"`{key}:` in agent.yaml {problem}.", f"Write `{key}: shop.db` or `{key}: postgresql://USER@HOST/NAME`."
    )


def expand(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise PawlError(f"The database's address needs the variable {match[1]}, which is not set.", "Export it.")
        is_password = re.fullmatch(r".*://[^:@]*:[^@]*", text[: match.start()]) and "@" in text[match.end() :]
        return quote(os.environ[match[1]], safe="") if is_password else os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)
