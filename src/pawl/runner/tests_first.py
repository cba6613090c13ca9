"""The session that writes a feature's tests, or rewrites those that were disputed. It ends once they are seen red."""

from dataclasses import replace

from pawl.core.events import SessionEnded
from pawl.core.hooks import Context
from pawl.proof.protection import may_rewrite_tests
from pawl.proof.red import stages_for_tests
from pawl.runner import briefing
from pawl.runner.build import judge_work
from pawl.runner.workbench import Work, Workbench
from pawl.session.assignment import Assignment, Claim, Verdicts


def tests_assignment(
    bench: Workbench, id: str, earlier: SessionEnded | None = None, objection: str = "", note: str = ""
) -> Assignment:
    """It goes on from the tests that `earlier` wrote. `objection` is the builder's."""
    feature, kit = bench.attempt.feature, bench.runtime.kit
    work = Work(bench, id, feature, None, writes_tests=True)
    shown = earlier.evidence if earlier else []
    may_be_a_change = may_rewrite_tests(kit.settings) and not (objection or bench.unwritten)
    is_revised = bool(earlier and earlier.stop == "revised")

    def judge(ctx: Context, claim: Claim) -> Verdicts:
        if claim.no_test and may_be_a_change:
            return judge_work(work, replace(feature, kind="change"), ctx, claim)
        # Where the user wrote the evidence, a dispute is about other tests, and the evidence stays theirs.
        kept = [] if is_revised else shown
        named = work.named_tests(claim, required=not kept) if bench.needs_tests else []
        return work.prove(feature, claim, stages_for_tests(named, bench.unwritten, kept))

    is_after_answer = bool(shown and bench.attempt.set_aside)
    # A question keeps only this session's work, so it may not ask while a builder's waits for it.
    tools = kit.offered_for_feature(may_ask=not (objection or is_after_answer or (is_revised and shown)))
    assignment = work.assign("tests", tools, judge, earlier)
    task = briefing.tests_task(kit, feature, bench.unwritten, may_be_a_change, shown, objection)
    why = "answered_tests" if is_after_answer else "revised_tests" if is_revised else "retry_tests"
    again = kit.prompt(why, evidence=", ".join(shown))
    parts = [task, again if shown and not objection else "", note]
    return briefing.brief(kit, assignment, bench.checkout.repo, feature, parts, shown, objection)
