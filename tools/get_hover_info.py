"""Ask a language server what a name is."""

from pawl import Code, ToolContext, as_command, tool


@tool("read_only")
def get_hover_info(ctx: ToolContext, symbol: str, path: str | None = None) -> str:
    """Show a symbol's type or signature, and its documentation.

    Args:
        path: A file or folder that defines or uses it.
    """
    return "\n".join(Code.of(ctx).hovers(symbol, path))


if __name__ == "__main__":
    as_command(get_hover_info)
