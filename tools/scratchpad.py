"""A list of progress that lasts one session."""

from typing import Annotated

from pydantic import Field

from pawl import Note, ToolContext, as_command, tool


@tool("read_only")
def scratchpad(ctx: ToolContext, text: Annotated[str, Field(max_length=4000)]) -> str:
    """Replace your progress list: what is done, what is left, and paths or commands to keep. It outlasts a summary."""
    ctx.tell(Note(f"Your progress list:\n{text}", key="scratchpad"))
    return "Noted."


if __name__ == "__main__":
    as_command(scratchpad)
