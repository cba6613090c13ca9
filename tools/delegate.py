"""Give work to sub-agents. Offered when the repository or a kit has agents of its own, or `tools:` lists it."""

import json

from pawl import Job, ToolContext, ToolError, as_command, tool


@tool("read_only")  # it changes nothing itself, and a sub-agent gets only tools that its parent has
def delegate(ctx: ToolContext, jobs: list[Job], hand_over: bool = False) -> str:
    """Have other agents do jobs, each in a context of its own, and get only their results.

    Args:
        hand_over: Give one agent the rest of your task for good. Your session ends with theirs.
    """
    if hand_over:
        if len(jobs) != 1:
            raise ToolError("Hand over to exactly one agent.")
        ctx.hand_over(jobs[0])
    outcomes = ctx.delegate(*jobs)
    report = "\n\n".join(
        f"{id} ({stop}):\n{result if isinstance(result, str) else json.dumps(result)}" for id, stop, result in outcomes
    )
    if all(outcome.stop != "done" for outcome in outcomes):
        raise ToolError(f"{report}\n\nDo it yourself, or delegate a smaller job.")
    return report


if __name__ == "__main__":
    as_command(delegate)
