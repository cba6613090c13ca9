"""One attempt at one feature: see its evidence fail, have tests written if it has none, and have it built."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pawl.core.events import AttemptStarted, Guarded, SessionEnded
from pawl.engines.run import recorded_end, run_session
from pawl.features.wording import Wording, without_answer, wording_at
from pawl.runner.build import build_assignment
from pawl.runner.earlier_work import lesson, revised_work, revision_note, work_before_question, written_tests
from pawl.runner.held_out.tests import HeldOut
from pawl.runner.held_out.writer import held_out_assignment, wants_held_out
from pawl.runner.history import Attempt, Result
from pawl.runner.tests_first import tests_assignment
from pawl.runner.workbench import Workbench
from pawl.session.assignment import Assignment
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts


def attempt(runtime: Runtime, checkouts: Checkouts, planned: Attempt) -> Result:
    with checkouts.lease(planned.base, planned.feature.id) as checkout:
        bench = Workbench(runtime, checkout, planned)
        wording = wording_at(checkout.repo, planned.base, planned.feature)  # as listed, whatever `_as_change` does
        if planned.feature.rejection and bench.red == {}:
            bench = Workbench(runtime, checkout, _as_change(planned))
        held_out = HeldOut(runtime.journal, checkout, planned.feature)  # a bad entry is refused before any session
        is_satisfied = bench.red == {} and not held_out.run()
        return Result(planned, None if is_satisfied else _sessions(bench, wording))


def _as_change(planned: Attempt) -> Attempt:
    """A rework's evidence passes before it starts. So it must change something, and ends as checked, not proven."""
    feature = replace(planned.feature, kind="change")
    listed = [feature if each.id == feature.id else each for each in planned.listed]
    return replace(planned, feature=feature, listed=listed)


def _sessions(bench: Workbench, wording: Wording) -> SessionEnded:
    """The work travels from one session to the next under a ref. The builder may dispute the tests once."""
    planned, runtime = bench.attempt, bench.runtime

    def run(assign: Callable[..., Assignment], id: str, **given: Any) -> SessionEnded:
        return recorded_end(runtime, id) or run_session(runtime, assign(bench, id, **given))

    runtime.journal.write(AttemptStarted(planned.feature.id, planned.number, *planned.rung, wording))
    if planned.set_aside:
        tests, begun = work_before_question(bench, planned.set_aside)
        answer = planned.feature.answers[-1]
        revision = revision_note(bench, planned.set_aside.wording, without_answer(wording, answer))
        are_tests_ready = bool(begun and planned.set_aside.had_passed and answer.is_yes and not revision)
        note = f"{runtime.kit.prompt('answered')}\n\n{revision}".strip()
    elif planned.revised:
        tests, begun = revised_work(bench, planned.revised)
        are_tests_ready, note = False, revision_note(bench, planned.revised.before, wording)
    elif planned.draft:
        return run(build_assignment, planned.id, earlier=planned.draft, note=planned.note)
    else:
        tests, begun, note = written_tests(bench), None, lesson(bench)
        # Tests that were seen to fail on this same base need no second look.
        are_tests_ready = bool(tests and bench.checkout.repo.resolve(f"{tests.saved}^") == planned.base)
    if bench.needs_tests and not are_tests_ready:
        tests = run(tests_assignment, f"{planned.id}/tests", earlier=tests, note=note)
    if tests and (tests.stop != "done" or tests.no_test):
        return tests
    if wants_held_out(bench):
        held = run(held_out_assignment, f"{planned.id}/held-out", tests=tests)
        if held.stop == "refused":
            return held
    built = run(build_assignment, planned.id, tests=tests, earlier=begun, note=note)
    if not any(event.flag == "disputed" for event in runtime.journal.all(Guarded, built.session)):
        return built
    tests = run(tests_assignment, f"{planned.id}/tests-again", earlier=tests, objection=built.message)
    if tests.stop != "done":
        return tests
    note = runtime.kit.prompt("rewritten", summary=tests.message, evidence=", ".join(tests.evidence))
    return run(build_assignment, f"{planned.id}-again", tests=tests, earlier=built, note=note)
