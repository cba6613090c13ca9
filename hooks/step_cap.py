"""End a session that takes too many steps, and warn the model in time to finish."""

from pawl import Context, Note, Reply, Request, Stop

WARN_AT = (5, 1)  # steps left


def before_model(ctx: Context, request: Request) -> Stop | None:
    if ctx.steps >= ctx.settings.rails.max_steps:
        return Stop(f"The session used its {ctx.steps} steps (safety_rails.max_steps).", "step_cap")
    return None


def after_model(ctx: Context, reply: Reply) -> Note | None:
    left = ctx.settings.rails.max_steps - ctx.steps
    return Note(f"Steps left: {left}. Finish now, or give up and say what remains.") if left in WARN_AT else None
