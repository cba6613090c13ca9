"""Claim that the work is done. The runner decides whether it is."""

from dataclasses import asdict, dataclass

from pawl import Note, ToolContext, as_command, tool


@dataclass
class Learned:
    topic: str
    notes: str
    files: list[str] | None = None


@tool("read_only")
def complete_task(
    ctx: ToolContext,
    summary: str,
    evidence: list[str] | None = None,
    subject: str = "",
    no_test: bool = False,
    unmet: list[str] | None = None,
    assumptions: list[str] | None = None,
    learned: list[Learned] | None = None,
) -> str:
    """Finish. The runner runs the tests itself, and tells you if the work falls short.

    Args:
        evidence: Only when asked to write tests: their files or ids.
        subject: The commit's subject, in the style of the recent commits.
        no_test: Only where the task offers it.
        unmet: What the task asks of you that you left undone. The user is told.
        assumptions: Guesses where the task was unclear, which the user should check.
        learned: What should the next feature know that took you time to find? Kept as by `remember`.
    """
    for each in (learned or []) if ctx.can_call("remember") else []:  # a writer of held-out tests cannot
        if (result := ctx.call("remember", **asdict(each))).is_error:
            ctx.tell(Note(f"{each.topic!r} was not remembered. {result.text}"))
    ctx.claim(
        summary, evidence or [], subject=subject, no_test=no_test, unmet=unmet or [], assumptions=assumptions or []
    )


if __name__ == "__main__":
    as_command(complete_task)
