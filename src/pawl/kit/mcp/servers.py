"""MCP servers' tools as the kit's own: listed once, when the kit is loaded, and called over a session's connection."""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from pawl.core.errors import ToolError
from pawl.core.extras import install_command
from pawl.core.images import Image
from pawl.core.text import clip
from pawl.core.tools import Tool
from pawl.kit.mcp.entries import Entry, left_out, not_named, read_entries
from pawl.kit.mcp.schemas import flatten
from pawl.workspace.places import top_of
from pawl.workspace.untracked import relocate

PREFIX = "mcp__"
SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb", ".php", ".jar")
MAX_DESCRIPTION = 2_000


class Servers:
    """`configured` is agent.yaml's `mcp_servers`; None wants no servers at all."""

    def __init__(self, root: Path, configured: Mapping[str, Any] | None) -> None:
        self.root, self._wanted = root, configured is not None
        self.warnings: list[str] = []
        self.tools: dict[str, Tool] = {}
        self._groups: dict[str, list[str]] = {}  # `mcp__SERVER`, and its tools' names
        entries = [] if configured is None else read_entries(root, configured, self.warnings)
        self.notes = [] if configured is None else not_named(root, configured)
        if entries and not has_extra():
            names = ", ".join(entry.name for entry in entries)
            fix = f"Run: {install_command('mcp')}"
            self.warnings.append(f"The MCP servers ({names}) are left out: they need the `mcp` extra. {fix}")
        elif entries:
            self._list(entries)

    def choose(self, listed: Mapping[str, Any]) -> dict[str, Any]:
        """An allow-list, with `mcp__SERVER` spelled out as its tools. A tool's own entry comes before its server's."""
        chosen = {name: privilege for group, privilege in listed.items() for name in self._groups.get(group, ())}
        for name, privilege in listed.items():
            if name in self.tools:
                chosen[name] = privilege or chosen.get(name)
            elif name not in self._groups and self._wanted:  # its server may be down, which must not stop a run
                self.warnings.append(f"agent.yaml lists {name}, which no MCP server offers. `pawl tool` lists them.")
        return chosen

    def _list(self, entries: list[Entry]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from pawl.kit.mcp.link import Link

        def ask(entry: Entry) -> tuple[list[Any], dict[str, str]]:
            with closing(Link(entry, self.root)) as link:
                return link.tools(), link.malformed

        with ThreadPoolExecutor(len(entries)) as pool:
            for entry, answer in [(entry, pool.submit(ask, entry)) for entry in entries]:
                try:
                    self._add(entry, *answer.result())
                except ToolError as error:
                    self.warnings.append(left_out(entry.name, f"{error} Check its `command` or `url`."))

    def _add(self, entry: Entry, listed: list[Any], malformed: dict[str, str]) -> None:
        group = self._groups.setdefault(PREFIX + entry.name, [])
        unchanged = _watch(entry, self.root)
        for each in sorted({each.name: each for each in listed}.values(), key=lambda each: each.name):
            group.append(name := tool_name(entry.name, each.name))
            function = _caller(entry, each.name, self.root, unchanged)
            schema, choices = flatten(each.input_schema)
            description = clip(each.description or each.name, MAX_DESCRIPTION) + clip(choices, MAX_DESCRIPTION)
            self.tools[name] = Tool(name, function, entry.privilege, description, schema)
        for name, problem in malformed.items():
            self.warnings.append(f"The tool {name} of the MCP server {entry.name} is left out: {problem}.")


def has_extra() -> bool:
    from importlib.util import find_spec

    return bool(find_spec("mcp") and find_spec("mcp_types"))  # the second tells version 2 from version 1


def tool_name(server: str, tool: str) -> str:
    """Claude Code's `mcp__SERVER__TOOL`. One that has to be altered ends in a hash, so that no two become the same."""
    name = f"{PREFIX}{server}__{tool}"
    valid = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    if valid == name and len(name) <= 64:
        return name
    from zlib import crc32

    return f"{valid[:55]}_{crc32(name.encode(errors='replace')):08x}"


def _watch(entry: Entry, root: Path) -> Callable[[Path], None]:
    """A server runs outside the sandbox, so a script of its that a session has changed must not be started."""
    paths = [Path(os.path.normpath(root / word)) for word in entry.words]
    scripts = [path for path in paths if path.is_relative_to(root) and (path == paths[0] or path.suffix in SCRIPTS)]

    names = [path.relative_to(root) for path in scripts]

    def read(workspace: Path) -> dict[Path, int]:
        return {name: hash((workspace / name).read_bytes()) for name in names if os.path.isfile(workspace / name)}

    def unchanged(workspace: Path) -> None:
        if changed := read(workspace).items() ^ before.items():
            raise ToolError(f"{min(changed)[0]} has changed since the run began, so it is not started.")

    before = read(root)
    return unchanged


def _caller(entry: Entry, name: str, root: Path, unchanged: Callable[[Path], None]) -> Callable[..., Any]:
    from pawl.kit.mcp.link import Link

    def connect(workspace: Path) -> Link:
        """A server that is pointed at the user's tree is pointed at the session's checkout instead."""
        words = [relocate(word, top_of(root), top_of(workspace)) for word in entry.words]
        env = {key: relocate(value, top_of(root), top_of(workspace)) for key, value in entry.env.items()}
        return Link(entry._replace(words=words, env=env), workspace, lambda: unchanged(workspace))

    def call(ctx: Any, /, **arguments: Any) -> str | list[str | Image]:
        link = ctx.hold(PREFIX + entry.name, lambda: closing(connect(ctx.root)))
        left = (ctx.settings.rails.max_minutes - ctx.minutes) * 60
        try:
            result = link.call(name, arguments, max(min(entry.timeout, left), 1))
        except ToolError as error:
            advice = "A server that hung or died is started afresh by the next call. Check what this one did first."
            raise ToolError(f"The MCP server {entry.name} failed: {error}\n{advice}") from None
        parts = [_part(block) for block in result.content]
        text = "\n".join(map(str, parts))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise ToolError(text or f"{name} failed and gave no reason.")
        return parts if any(isinstance(part, Image) for part in parts) else text

    return call


def _part(block: Any) -> str | Image:
    block = getattr(block, "resource", block)
    if hasattr(block, "text"):
        return str(block.text)
    about = " ".join(str(getattr(block, field, None) or "") for field in ("mime_type", "uri")).strip()
    if not about.startswith("image/") or not (encoded := getattr(block, "data", None) or getattr(block, "blob", None)):
        return f"[{about}: not shown, as only text and images are passed on]"
    try:
        return Image(base64.b64decode(encoded))
    except (ToolError, ValueError) as error:
        return f"[{about}: not shown. {error}]"
