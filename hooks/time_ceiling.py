"""Stop the run when its active minutes are used up."""

from pawl import Context, Request, Stop


def before_model(ctx: Context, request: Request) -> Stop | None:
    ceiling = ctx.settings.rails.max_minutes
    if ctx.minutes >= ceiling:
        return Stop(f"The run has used its {ceiling:g} minutes (safety_rails.max_minutes).", "time_cap")
    return None
