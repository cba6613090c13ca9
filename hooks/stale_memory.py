"""Ask a session that has just read or changed some code to mend the stale entries that rest on it."""

import re
from typing import TYPE_CHECKING

from pawl import Call, Note, Result

if TYPE_CHECKING:
    from pawl import ToolContext

FILE_TOOLS = ("read_file", "edit_file", "write_file", "bash")


def after_tool(ctx: "ToolContext", call: Call, result: Result) -> list[Note]:
    if ctx.attended or result.is_error or call.name not in FILE_TOOLS or not ctx.can_call("remember"):
        return []
    named = str(call.arguments.get("path") or call.arguments.get("command"))
    entries = [entry for entry in ctx.memory.entries(ctx.memory.agent) if names_one(named, entry.paths)]
    return [
        Note(ctx.prompt("stale_memory", entry=ctx.memory.show(entry)), key)
        for entry in entries
        if (key := f"stale:{entry.topic}") not in ctx.notes and entry.changes(ctx.root)
    ]


def names_one(text: str, paths: list[str]) -> bool:
    return any(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", text) for path in paths)
