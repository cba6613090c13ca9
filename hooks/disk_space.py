"""Stop the run when the disk is full, instead of paying the model to watch its commands fail."""

import shutil

from pawl import Context, Request, Stop

LEAST = 2_000_000  # bytes


def before_model(ctx: Context, request: Request) -> Stop | None:
    if not ctx.attended and (disk := shutil.disk_usage(ctx.root)).total and disk.free < LEAST:
        return Stop(f"The disk that holds {ctx.root} is full. Free some space.", "fault")
    return None
