"""Wait rather than pass `max_calls_per_minute`."""

import time

from pawl import Context, Request


def before_model(ctx: Context, request: Request) -> None:
    limit = ctx.settings.rails.max_calls_per_minute
    while limit and len(ctx.call_times) >= limit and (wait := ctx.call_times[-limit] + 60 - time.time()) > 0:
        time.sleep(wait)
