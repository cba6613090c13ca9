"""List the workspace's files."""

import os
from collections import Counter

from pawl import PawlError, ToolContext, ToolError, as_command, matches, tool

MAX_SHOWN = 200


@tool("read_only")
def list_files(ctx: ToolContext, pattern: str = "") -> str:
    """List the files that git does not ignore.

    Args:
        pattern: A folder or glob, such as src or *.py.
    """
    names = matching(ctx, pattern.strip())
    if not names:
        return f"No file matches {pattern}. Try a wider pattern, or none." if pattern else "There are no files yet."
    if len(names) <= MAX_SHOWN:
        return "\n".join(names)
    return "\n".join(
        [*overview(names), f"[{len(names):,} files in all. Give a folder or a narrower pattern for more.]"]
    )


def matching(ctx: ToolContext, pattern: str) -> list[str]:
    names = ctx.files.list()
    pattern = ctx.files.relative(pattern)
    if pattern == ".":
        return names
    # A real path comes first, because app/[id] is a folder and not a glob.
    if inside := [name for name in names if f"{name}/".startswith(f"{pattern}/")]:
        return inside
    try:
        return [name for name in names if matches([pattern], name)]
    except PawlError as error:
        raise ToolError(f"{error.problem} {error.fix}") from None


def overview(names: list[str]) -> list[str]:
    """The top level of what matched, with each folder counted instead of listed."""
    base = len(os.path.commonpath(names)) + 1
    entries = Counter(name[: name.find("/", base) + 1] or name for name in names)
    lines = [f"{entry} ({count:,} files)" if entry.endswith("/") else entry for entry, count in entries.items()]
    return sorted(lines, key=lambda line: not line.endswith(" files)"))[:MAX_SHOWN]


if __name__ == "__main__":
    as_command(list_files)
