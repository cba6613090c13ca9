"""Write a whole file."""

import os
import re

from pawl import ToolContext, ToolError, as_command, tool


@tool("write")
def write_file(ctx: ToolContext, path: str, content: str) -> str:
    """Create a file, with its folders, or replace one. For a small change use edit_file."""
    if re.search("[\ud800-\udfff]", content):
        raise ToolError("content holds half of a surrogate pair. Write the whole character, or an escape.")
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Name a file in it; the folder is made for you.")
    existed = os.path.exists(ctx.files.resolve(path))
    before, encoding = ctx.files.read_text(path) if existed else ("", "utf-8")
    was_binary = "\0" in before
    text = content if was_binary else saved_like(before, content)
    remark = ""
    try:
        data = text.encode("utf-8" if was_binary else encoding)
    except UnicodeEncodeError:
        data, remark = text.encode(), f" It is now UTF-8, because {encoding} cannot hold the new text."
    ctx.files.write(path, data)
    if existed and not was_binary and text == before:
        return f"{path} held exactly this already, so nothing has changed."
    return f"{'Replaced' if existed else 'Created'} {path} ({len(data):,} bytes).{remark}"


def saved_like(before: str, content: str) -> str:
    """`content` with the byte-order mark and line ends of `before`, so that the diff shows only real changes."""
    if before.startswith("\ufeff"):
        content = "\ufeff" + content.removeprefix("\ufeff")
    if "\r\n" not in before:
        return content
    usual = "\r\n" if before.count("\r\n") * 2 >= before.count("\n") else "\n"
    pieces = re.split(r"(\r?\n)", before)
    ends: dict[str, list[str]] = {}  # for each line, its ends from last to first
    for line, end in reversed(list(zip(pieces[::2], pieces[1::2], strict=False))):
        ends.setdefault(line, []).append(end)
    *lines, last = re.split(r"\r?\n", content)
    return "".join(line + (ends.get(line) or [usual]).pop() for line in lines) + last


if __name__ == "__main__":
    as_command(write_file)
