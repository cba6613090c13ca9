"""`architecture: plan-and-execute`: two steps without tools, a plan before the work and a critique before its claim."""

from typing import TYPE_CHECKING

from pawl import Call, Deny, Note, Reply, Request, Result, clip

if TYPE_CHECKING:
    from pawl import ToolContext

LONGEST = 4000  # characters of either, since both are carried through every compaction


def before_model(ctx: "ToolContext", request: Request) -> Note | None:
    if not (pending := pending_reflection(ctx)):
        return None
    request.text_only = True
    return Note(ctx.prompt(f"{pending}_ask"))


def after_model(ctx: "ToolContext", reply: Reply) -> Note | None:
    """An empty reply leaves it pending, until a cap ends the session."""
    if (pending := pending_reflection(ctx)) and (text := reply.text.strip()):
        return Note(ctx.prompt(f"{pending}_kept", text=clip(text, LONGEST)), key=pending)
    return None


def before_tool(ctx: "ToolContext", call: Call) -> Deny | None:
    return Deny("This does not count yet: critique your work first.") if claim_needs_critique(ctx, call) else None


def after_tool(ctx: "ToolContext", call: Call, result: Result) -> None:
    if claim_needs_critique(ctx, call):
        result.is_error = False  # it was put off, so it is not one of the claims that may fail


def claim_needs_critique(ctx: "ToolContext", call: Call) -> bool:
    return call.name == "complete_task" and applies(ctx) and "critique" not in ctx.notes


def pending_reflection(ctx: "ToolContext") -> str | None:
    if not applies(ctx) or ctx.compacting:
        return None
    if "plan" not in ctx.notes:
        return "plan"
    claimed = any(call.name == "complete_task" for call, _ in ctx.history)
    return "critique" if claimed and "critique" not in ctx.notes else None


def applies(ctx: "ToolContext") -> bool:
    """A sub-agent's job is one step of its parent's plan, and needs none of its own."""
    chosen = ctx.settings["architecture"] == "plan-and-execute" and ctx.settings.engine.is_pawls
    return chosen and not ctx.attended and ctx.final and bool(ctx.task)
