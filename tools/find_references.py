"""Ask a language server where a name is used."""

from pawl import Code, ToolContext, as_command, tool


@tool("read_only")
def find_references(ctx: ToolContext, symbol: str, path: str | None = None) -> str:
    """List the uses of a symbol under its definition. Unlike grep, it tells namesakes apart.

    Args:
        path: A file or folder that defines or uses it.
    """
    return "\n".join(Code.of(ctx).references(symbol, path))


if __name__ == "__main__":
    as_command(find_references)
