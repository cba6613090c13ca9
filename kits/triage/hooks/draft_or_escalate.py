"""A ticket that was read ends with a draft or an escalation, and a draft rests on tickets that were read."""

import re

from pawl import Call, Context, Deny

UNREAD = "A draft must rest on tickets that you have read."


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if call.name != "draft_reply" or not ctx.steps:  # with no steps, a person is making the call or approving it
        return None
    read = [result.text for made, result in ctx.history if made.name.endswith(("_ticket", "_tickets"))]
    for id in (str(call.arguments[name]).strip("# ") for name in ("ticket_id", "based_on")):
        if not any(re.search(rf"(?im)^(id: )?{re.escape(id)}( \(|$)", text) for text in read):
            return Deny(f"{UNREAD} Fetch {id} first.")
    return None


def stop(ctx: Context) -> Deny | None:
    fetched = any(call.name == "fetch_ticket" and not result.is_error for call, result in ctx.history)
    drafts = [result for call, result in ctx.history if call.name == "draft_reply"]
    if fetched and not any(not draft.is_error or "queued for approval" in draft.text for draft in drafts):
        return Deny("The ticket has no outcome yet. Use draft_reply or escalate.")
    return None
