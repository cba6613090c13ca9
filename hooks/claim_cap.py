"""End a session that keeps claiming to have finished, with nothing done in between."""

from pawl import Call, Context, Result, Stop

MOST = 3  # rejected claims in a row


def after_tool(ctx: Context, call: Call, result: Result) -> Stop | None:
    recent = [*ctx.history[1 - MOST :], (call, result)]
    if sum(each.name == "complete_task" and outcome.is_error for each, outcome in recent) < MOST:
        return None
    reason = " ".join(result.text.split())[:300]
    return Stop(f"{MOST} claims in a row failed. {reason}", "hook" if result.denied else "unproven")
