"""No model is paid without a database, and no query is written from a guess at its schema."""

from pawl import Call, Context, Deny, Stop


def session_start(ctx: Context) -> Stop | None:
    if ctx.settings["database"]:
        return None
    return Stop("No database is named. Add `database: FILE` or `database: postgresql://...` to agent.yaml.")


def before_tool(ctx: Context, call: Call) -> Deny | None:
    by_hand = not ctx.steps
    seen = any(earlier.name == "describe_schema" and not result.is_error for earlier, result in ctx.history)
    if call.name in ("run_query", "propose_write") and not (seen or by_hand):
        return Deny("Call describe_schema first, then write the SQL from what it shows.")
    return None
