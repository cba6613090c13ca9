"""Ask a language server where a name is defined."""

from pawl import Code, ToolContext, as_command, tool


@tool("read_only")
def find_definition(ctx: ToolContext, symbol: str, path: str | None = None) -> str:
    """Find where a symbol, such as parse or Parser.parse, is defined.

    Args:
        path: A file or folder that defines or uses it.
    """
    return "\n".join(Code.of(ctx).definitions(symbol, path))


if __name__ == "__main__":
    as_command(find_definition)
