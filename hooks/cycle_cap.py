"""End a session that keeps running the tests without getting them to pass."""

from pawl import Call, Context, Note, Stop


def before_tool(ctx: Context, call: Call) -> Note | Stop | None:
    if call.name not in ("run_tests", "complete_task") or ctx.attended:
        return None
    left = ctx.settings.rails.max_test_cycles - ctx.test_cycles
    if left < 0 or (left == 0 and call.name == "run_tests"):  # the last run may have passed, so one claim may follow
        return Stop(f"The session used its {ctx.test_cycles} test cycles (safety_rails.max_test_cycles).", "cycle_cap")
    return Note("That was your last test run. You may still call complete_task once.") if left == 1 else None
