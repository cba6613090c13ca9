"""An unsolved ticket that was read ends with a draft or an escalation, and a draft rests on what was read."""

import re

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if call.name != "draft_reply" or not ctx.steps:  # with no steps, a person is making the call or approving it
        return None
    asked, source = (re.escape(str(call.arguments[name]).strip("# ")) for name in ("ticket_id", "based_on"))
    if not _read(ctx, "fetch_ticket", rf"\Aid: {asked}$"):
        return Deny("Fetch the ticket before you answer it.")
    fetched = _read(ctx, "fetch_ticket", rf"\Aid: {source}$(?s:.*)^resolution: ")
    if not (fetched or _read(ctx, "search_tickets", rf"^{source} \(.*\nresolution: ")):
        return Deny("`based_on` must be a ticket whose resolution you have read. Search for one, or escalate.")
    return None


def stop(ctx: Context) -> Deny | None:
    unsolved = _read(ctx, "fetch_ticket", r"\Aid: (?!(?s:.*)^resolution: )")
    if unsolved and not _read(ctx, "draft_reply", r"\AThe draft is in |queued for approval"):
        return Deny("The ticket has no outcome yet. Use draft_reply or escalate.")
    return None


def _read(ctx: Context, tool: str, pattern: str) -> bool:
    return any(call.name == tool and re.search(f"(?im){pattern}", result.text) for call, result in ctx.history)
