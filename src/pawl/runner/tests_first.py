"""The first session on a feature that has no test yet. It ends when its tests have been seen failing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pawl.core.events import SessionEnded
from pawl.core.hooks import Context, Deny
from pawl.engines.run import recorded_end, run_session
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.red import only_additions, tidy_tests, why_not_red
from pawl.proof.results import split_id
from pawl.proof.stages import added_lines, protected_files
from pawl.runner.briefing import tests_prompt
from pawl.runner.workbench import Work, Workbench
from pawl.session.assignment import Assignment, Verdicts


def write_tests(
    bench: Workbench, id: str, note: str, earlier: str | None
) -> tuple[SessionEnded, dict[str, str] | None]:
    """How the session ended, and how its tests fail if that has just been seen. It corrects any `earlier` tests."""
    red: dict[str, str] = {}
    ended = recorded_end(bench.runtime, id) or run_session(
        bench.runtime, tests_assignment(bench, id, note, earlier, red)
    )
    return ended, red or None


def tests_assignment(bench: Workbench, id: str, note: str, earlier: str | None, red: dict[str, str]) -> Assignment:
    feature, base, kit = bench.attempt.feature, bench.attempt.base, bench.runtime.kit
    bench.checkout.show(base)
    unwritten, (frozen, _) = bench.proof().unwritten(feature), bench.lay_on_base(earlier)
    own_files = [*(split_id(test)[0] for test in unwritten), *bench.checkout.repo.changes(base, frozen)]
    work, tests = Work(bench, id, feature, frozen, own_files), list[str]()

    def seen_red(candidate: Candidate) -> Deny | None:
        proof = bench.proof(feature)
        with proof.shell() as shell:
            results = proof.run(shell, tests)
        red.clear()
        red.update(results.unmet(tests))
        own = [test for test in tests if test not in feature.evidence or test in unwritten]
        return why_not_red(own, results, candidate)

    stages: dict[str, Stage] = {
        "protection": protected_files,
        "secrets": added_lines,
        "additions": partial(only_additions, work.protect(base, feature)),
        "red": seen_red,
        "tidy_tests": tidy_tests,
    }

    def judge(ctx: Context, summary: str, evidence: Sequence[str]) -> Verdicts:
        tests[:] = work.named_tests(evidence)
        return work.prove(feature, summary, stages)

    def finish(ended: SessionEnded) -> Verdicts:
        ended.evidence = tests if ended.stop == "done" else []
        return work.finish(ended)

    prompt = tests_prompt(kit, bench.checkout.repo, feature, unwritten, note)
    return replace(work.assign("tests", prompt, kit.offered(), judge), finish=finish)
