"""Keep the agent from asking the user about everything."""

from typing import TYPE_CHECKING

from pawl import Call, Deny

if TYPE_CHECKING:  # it is slow to import, and Claude Code loads every hook for each call
    from pawl import ToolContext

MOST = 3  # for one feature, or for one plan


def before_tool(ctx: "ToolContext", call: Call) -> Deny | None:
    if call.name != "ask_user":
        return None
    in_this_session = sum(each.name == "ask_user" and not result.is_error for each, result in ctx.history)
    if ctx.earlier_questions + in_this_session < MOST:
        return None
    return Deny(f"The user has answered {MOST} questions. Take the likeliest reading, and name it in `assumptions`.")
