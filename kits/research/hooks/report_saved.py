"""Findings that were recorded must end up in a report."""

from pawl import Context, Deny


def stop(ctx: Context) -> Deny | None:
    done = {call.name for call, result in ctx.history if not result.is_error}
    if "record_claim" in done and "save_report" not in done:
        return Deny("You recorded claims but saved no report. Call save_report, then finish.")
    return None
