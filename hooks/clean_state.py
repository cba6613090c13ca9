"""Check that a session left nothing behind. The runner does the cleaning; this makes any lapse visible."""

from pawl import Context, Flag


def session_end(ctx: Context) -> Flag | None:
    left = ctx.leftovers()
    more = f" and {len(left) - 10} more" if len(left) > 10 else ""
    return Flag("unclean", f"The session left behind: {', '.join(left[:10])}{more}.") if left else None


def stop(ctx: Context) -> Flag | None:
    """With a person at the keyboard nothing is cleaned, so they hear of it when the agent hands back."""
    return session_end(ctx) if ctx.attended else None
