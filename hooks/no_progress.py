"""Notice a model that goes round in circles: warn it, and end the session if it carries on."""

import re

from pawl import Call, Context, Note, Reply, Result, Stop

WARN_AT, STOP_AT = 3, 6  # rounds
LOOPS = {1: "the same call", 2: "the same two calls in turn"}
# What differs between two runs of one command: durations, clock times, addresses, pytest's numbered folders.
NOISE = (
    r"(?<![\w.])(?:\d++m)?\d++(?:\.\d++)? ?(?:[mnuµ]?s|secs?|seconds?)\b|duration_ms\W{1,3}[\d.]+"
    r"|(?<!\d)\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b0x[0-9a-f]{8,}|\bpytest-\d+"
)


def after_model(ctx: Context, reply: Reply) -> Note | Stop | None:
    if len(reply.problems) >= STOP_AT:
        told = reply.problems[-1].partition("\n")[0]
        return Stop(f"No progress: {STOP_AT} replies in a row ran no call. The model was told: {told}", "no_progress")
    if len(reply.problems) == WARN_AT:
        return Note(f"{WARN_AT} replies in a row have run no call, and {STOP_AT} ends the session.")
    return None


def after_tool(ctx: Context, call: Call, result: Result) -> Note | Stop | None:
    recent = [*ctx.history[-2 * STOP_AT :], (call, result)]
    for length, loop in LOOPS.items():
        repeated = length + repeats(recent, length)
        if repeated >= length * STOP_AT:
            return Stop(f"No progress: {loop} ({call.name}) gave the same result {STOP_AT} times.", "no_progress")
        if repeated == length * WARN_AT:
            return Note(
                f"You have made {loop} {WARN_AT} times with the same result, and {STOP_AT} ends the session. "
                "Try something different, or give up."
            )
        if repeated > length * WARN_AT:
            break  # one call over and over is also two in turn, and has had its note
    return None


def repeats(steps: list[tuple[Call, Result]], gap: int) -> int:
    """How many of the latest steps each equal the one `gap` before."""
    count = 0
    while count + gap < len(steps) and same(*steps[-1 - count], *steps[-1 - count - gap]):
        count += 1
    return count


def same(call: Call, result: Result, other: Call, other_result: Result) -> bool:
    if (call.name, call.arguments, result.is_error) != (other.name, other.arguments, other_result.is_error):
        return False
    if [image.data for image in result.images] != [image.data for image in other_result.images]:
        return False
    return re.sub(NOISE, "", result.text) == re.sub(NOISE, "", other_result.text)
