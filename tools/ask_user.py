"""Put a question to the user. The runner sets the feature aside, and reads `options` from the call."""

from pawl import ToolContext, ToolError, as_command, tool

LONGEST = 1500  # characters, with the options; they are committed with the feature


@tool("read_only")
def ask_user(ctx: ToolContext, question: str, options: list[str] | None = None) -> str:
    """Set the feature aside, with your work, until the user answers, maybe tomorrow.

    Ask only what the repository cannot tell you, and only if a wrong guess would waste the work or do harm.
    Otherwise take the likeliest reading, and name it in `assumptions`.

    Args:
        question: Clear to someone who has not seen this session.
        options: Likely answers, the best first.
    """
    if not question.strip() or len(question) + sum(map(len, options or ())) > LONGEST:
        raise ToolError(f"Ask one question, in at most {LONGEST} characters with its options.")
    ctx.end("asked", question)


if __name__ == "__main__":
    as_command(ask_user)
