"""Read a text file, a page at a time."""

import re
from typing import Annotated

from pydantic import Field

from pawl import ToolContext, ToolError, as_command, tool

PAGE = 15_000  # characters, so that a page and its last line fit in one result
Positive = Annotated[int, Field(ge=1)]


@tool("read_only")
def read_file(ctx: ToolContext, path: str, offset: Positive = 1, limit: Positive = 2000) -> str:
    """Read a text file, with line numbers.

    Args:
        offset: First line.
        limit: Most lines.
    """
    text = re.sub("[\udc80-\udcff]", "\ufffd", ctx.files.read_text(path)[0].removeprefix("\ufeff"))
    if "\0" in text:
        raise ToolError(f"{path} is a binary file. Use bash to inspect it (`file`, `od`).")
    if not text:
        return f"[{path} is empty.]"
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")  # numbered as git and grep number them
    if offset > len(lines):
        raise ToolError(f"{path} ends at line {len(lines)}. Use a smaller offset.")

    page = fill_page(lines[offset - 1 : offset - 1 + limit], offset)
    if not page:
        raise ToolError(
            f"Line {offset} of {len(lines)} in {path} has {len(lines[offset - 1]):,} characters, too many to show. "
            f"Skip it with offset={offset + 1}, or read a part in bash with `sed -n {offset}p FILE | cut -c 1-5000`. "
            f"It starts: {lines[offset - 1][:300]}"
        )
    last = offset + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {offset}-{last} of {len(lines)}. Use offset={last + 1} for more.]")
    return "\n".join(page)


def fill_page(lines: list[str], first: int) -> list[str]:
    page, room = [], PAGE
    for number, line in enumerate(lines, first):
        numbered = f"{number}\t{line}"
        room -= len(numbered) + 1
        if room < 0:
            break
        page.append(numbered)
    return page


if __name__ == "__main__":
    as_command(read_file)
