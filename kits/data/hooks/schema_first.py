"""No query is written from a guess at its schema."""

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    by_hand = not ctx.steps
    seen = any(earlier.name == "describe_schema" and not result.is_error for earlier, result in ctx.history)
    if call.name in ("run_query", "propose_write") and not (seen or by_hand):
        return Deny("Call describe_schema first, then write the SQL from what it shows.")
    return None
