"""List the workspace's files."""

import os
from collections import Counter

from pawl import ToolContext, ToolError, as_command, tool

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
    from pathspec import GitIgnoreSpec

    names = ctx.files.list()
    pattern = ctx.files.relative(pattern)
    if pattern == ".":
        return names
    # A real path comes first, because app/[id] is a folder and not a glob.
    if inside := [name for name in names if f"{name}/".startswith(f"{pattern}/")]:
        return inside
    try:
        return list(GitIgnoreSpec.from_lines(expand_braces(pattern)).match_files(names))
    except ValueError:
        raise ToolError(f"{pattern} is not a valid glob. Try one like src/**/*.py.") from None


def expand_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns, since gitignore's syntax has no braces."""
    head, _, rest = pattern.partition("{")
    choices, closed, tail = rest.partition("}")
    if not closed:
        return [pattern]
    endings = expand_braces(tail)[:MAX_SHOWN]
    return [head + choice + ending for choice in choices.split(",") for ending in endings]


def overview(names: list[str]) -> list[str]:
    """The top level of what matched, with each folder counted instead of listed."""
    base = len(os.path.commonpath(names)) + 1
    entries = Counter(name[: name.find("/", base) + 1] or name for name in names)
    lines = [f"{entry} ({count:,} files)" if entry.endswith("/") else entry for entry, count in entries.items()]
    return sorted(lines, key=lambda line: not line.endswith(" files)"))[:MAX_SHOWN]


if __name__ == "__main__":
    as_command(list_files)
