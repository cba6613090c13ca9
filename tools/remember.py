"""Write to the mental model or the notes."""

from typing import Literal

from pawl import ToolContext, as_command, tool


@tool("write")
def remember(
    ctx: ToolContext,
    topic: str,
    notes: str,
    files: list[str] | None = None,
    kind: Literal["fact", "procedure", "episode"] | None = None,
) -> str:
    """Replace your mental model's notes on a topic, for later sessions.

    Args:
        files: What the notes rest on. Name the `functions` in the notes.
        kind: Keep it as a note, read on demand.
    """
    return ctx.memory.remember(topic, notes, files or (), kind)


if __name__ == "__main__":
    as_command(remember)
