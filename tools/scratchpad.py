"""Working notes that last one session."""

from typing import Annotated

from pydantic import Field

from pawl import Note, ToolContext, as_command, tool


@tool("read_only")
def scratchpad(ctx: ToolContext, text: Annotated[str, Field(max_length=4000)]) -> str:
    """Replace your working notes. They survive when a long conversation is summarised."""
    ctx.tell(Note(f"Your scratchpad:\n{text}", key="scratchpad"))
    return "Noted."


if __name__ == "__main__":
    as_command(scratchpad)
