"""Ask a language server what the code declares."""

from pawl import Code, ToolContext, as_command, tool


@tool("read_only")
def find_symbols(ctx: ToolContext, query: str = "", path: str | None = None) -> str:
    """List the classes, functions and variables whose name contains query.

    Args:
        path: A file or folder. With no query, gives its outline.
    """
    return "\n".join(Code.of(ctx).symbols(query.strip(), path)) or "No symbol matches. Try part of the name, or grep."


if __name__ == "__main__":
    as_command(find_symbols)
