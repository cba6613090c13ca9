"""Which MCP servers there are: those that agent.yaml names, with its keys on top of those in .mcp.json."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.text import read_text, some
from pawl.core.tools import Privilege

MAX_BYTES = 1_000_000
TIMEOUT = 120  # seconds for a call
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
SHARED = ("type", "command", "args", "env", "url", "headers")  # the keys that mean the same in both files


class Entry(NamedTuple):
    name: str
    words: list[str]  # the command; none for a server at `url`
    env: dict[str, str]
    url: str
    headers: dict[str, str]
    privilege: Privilege
    timeout: float


def read_entries(root: Path, configured: Mapping[str, Any], warnings: list[str]) -> list[Entry]:
    """One that is unusable is left out with a warning: .mcp.json is often written for other programs."""
    try:
        shared = _shared(root / ".mcp.json")
    except PawlError as error:
        warnings.append(f"{error.problem} Its MCP servers are left out. {error.fix}")
        shared = {}
    entries = []
    for name, own in configured.items():
        fields = {**shared.get(name, {}), **({"enabled": own} if isinstance(own, bool) else own)}
        try:
            if fields.get("enabled", True) and not _is_pawl(fields):
                entries.append(_entry(name, fields, root))
        except PawlError as error:
            warnings.append(left_out(name, f"{error.problem} {error.fix}"))
    return entries


def not_named(root: Path, configured: Mapping[str, Any]) -> list[str]:
    """A note on the servers that only .mcp.json names. They stay off, since a server acts outside the sandbox."""
    try:
        shared = _shared(root / ".mcp.json")
    except PawlError:  # `read_entries` warns of it
        return []
    off = [
        name for name, fields in shared.items() if name not in configured and fields["enabled"] and not _is_pawl(fields)
    ]
    if not off:
        return []
    fix = f"To turn one on, put `mcp_servers: {{{off[0]}: true}}` in agent.yaml; `false` silences this."
    return [f"These MCP servers of .mcp.json are off: {some(off)}. {fix}"]


def left_out(name: str, why: str) -> str:
    return f"The MCP server {name} is left out: {why} To do without it, set mcp_servers.{name} to false."


def _shared(path: Path) -> dict[str, dict[str, Any]]:
    if not path.exists():
        return {}
    try:
        document = json.loads(read_text(path, MAX_BYTES).strip() or "{}")
        return {
            name: {key: fields[key] for key in SHARED if fields.get(key) is not None}
            | {"enabled": not fields.get("disabled")}
            for name, fields in document.get("mcpServers", document).items()
        }
    except (ValueError, RecursionError) as error:
        raise PawlError(
            f".mcp.json is not JSON: {error}.", "Mend it; comments and last commas are not allowed."
        ) from None
    except AttributeError:
        raise PawlError(".mcp.json has the wrong shape.", 'Write {"mcpServers": {"NAME": {"command": ...}}}.') from None


def _is_pawl(fields: Mapping[str, Any]) -> bool:
    """That entry is for other clients. Our sessions have the same tools, under stricter protection."""
    words = re.findall(r"[\w./-]+", f"{fields.get('command')} {fields.get('args')}")
    return any(os.path.basename(first) == "pawl" and second == "mcp" for first, second in pairwise(words))


def _entry(name: str, fields: Mapping[str, Any], root: Path) -> Entry:
    def expand(value: object) -> str:
        text = json.dumps(value) if isinstance(value, bool) else str(value)
        return VARIABLE.sub(lambda match: _variable(match[1], match[2], root), text)

    if fields.get("type", "http") not in ("stdio", "http", "streamable-http"):
        raise PawlError(f"its type is {fields['type']}.", "Use stdio, or http for streamable HTTP.")
    if bool(fields.get("command")) == bool(fields.get("url")):
        raise PawlError("it needs either a `command` or a `url`.", "Give one of them.")
    for key, kind in {"command": str, "url": str, "args": list, "env": dict, "headers": dict}.items():
        if not isinstance(fields.get(key, kind()), kind):
            example = {str: "text", list: "a list", dict: "names with values"}[kind]
            raise PawlError(f"its `{key}` has the wrong type.", f"Make it {example}.")
    return Entry(
        name,
        [expand(word) for word in _words(fields, root)],
        {key: expand(value) for key, value in fields.get("env", {}).items()},
        expand(fields.get("url", "")),
        {key: expand(value) for key, value in fields.get("headers", {}).items()},
        fields.get("privilege", "network"),  # a server's hints about its tools are its own word, so they don't count
        fields.get("timeout", TIMEOUT),
    )


def _words(fields: Mapping[str, Any], root: Path) -> list[Any]:
    """Without `args`, a command that is not a file's name is a whole command line."""
    command = fields.get("command", "")
    if command and ("args" in fields or os.path.isfile(root / command)):
        return [command, *fields.get("args", [])]
    try:
        return shlex.split(command)
    except ValueError:
        raise PawlError("its `command` has an unclosed quote.", "Close it.") from None


def _variable(name: str, default: str | None, root: Path) -> str:
    value = str(root) if name == "CLAUDE_PROJECT_DIR" else os.environ.get(name)
    if value is None and default is None:
        raise PawlError(f"it needs the variable {name}, which is not set.", "Export it.")
    return value or default or ""
