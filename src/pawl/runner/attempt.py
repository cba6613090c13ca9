"""One attempt at one feature: see its evidence fail, have tests written if it has none, and have it built."""

from collections.abc import Callable
from typing import Any

from pawl.core.events import AttemptStarted, Guarded, SessionEnded
from pawl.engines.run import recorded_end, run_session
from pawl.runner.build import build_assignment
from pawl.runner.held_out import HeldOut
from pawl.runner.held_out_session import held_out_assignment, wants_held_out
from pawl.runner.history import Attempt, Result
from pawl.runner.lesson import lesson, written_tests
from pawl.runner.tests_first import tests_assignment
from pawl.runner.workbench import Workbench
from pawl.session.assignment import Assignment
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts


def attempt(runtime: Runtime, checkouts: Checkouts, planned: Attempt) -> Result:
    with checkouts.lease(planned.base, planned.feature.id) as checkout:
        bench = Workbench(runtime, checkout, planned)
        held_out = HeldOut(runtime.journal, checkout, planned.feature)  # a bad entry is refused before any session
        is_satisfied = bench.red == {} and not held_out.run()
        return Result(planned, None if is_satisfied else _sessions(bench))


def _sessions(bench: Workbench) -> SessionEnded:
    """The work travels from one session to the next under a ref. The builder may dispute the tests once."""
    planned, runtime = bench.attempt, bench.runtime

    def run(assign: Callable[..., Assignment], id: str, **given: Any) -> SessionEnded:
        return recorded_end(runtime, id) or run_session(runtime, assign(bench, id, **given))

    runtime.journal.write(AttemptStarted(planned.feature.id, planned.number, *planned.rung))
    if planned.draft:
        return run(build_assignment, planned.id, earlier=planned.draft, note=planned.note)
    tests, note = written_tests(bench), lesson(bench)
    is_seen_red = tests and bench.checkout.repo.resolve(f"{tests.saved}^") == planned.base
    if bench.needs_tests and not is_seen_red:
        tests = run(tests_assignment, f"{planned.id}/tests", earlier=tests, note=note)
    if tests and (tests.stop != "done" or tests.no_test):
        return tests
    if (
        wants_held_out(bench)
        and (held := run(held_out_assignment, f"{planned.id}/held-out", tests=tests)).stop == "refused"
    ):
        return held
    built = run(build_assignment, planned.id, tests=tests, note=note)
    if not any(event.flag == "disputed" for event in runtime.journal.all(Guarded, built.session)):
        return built
    tests = run(tests_assignment, f"{planned.id}/tests-again", earlier=tests, objection=built.message)
    if tests.stop != "done":
        return tests
    note = runtime.kit.prompt("rewritten", summary=tests.message, evidence=", ".join(tests.evidence))
    return run(build_assignment, f"{planned.id}-again", tests=tests, earlier=built, note=note)
