"""The session that builds a feature. Its claim is proven here, and committed only when it lands."""

from dataclasses import replace
from functools import partial

from pawl.core.events import SessionEnded
from pawl.core.hooks import Context
from pawl.features.feature import Feature
from pawl.proof.excerpts import reached_sources
from pawl.proof.protection import may_rewrite_tests
from pawl.proof.stages import all_stages
from pawl.runner import briefing
from pawl.runner.held_out.stage import with_held_out
from pawl.runner.workbench import Work, Workbench
from pawl.session.assignment import Assignment, Claim, Verdicts
from pawl.session.subagents import conversation_of


def build_assignment(
    bench: Workbench, id: str, tests: SessionEnded | None = None, earlier: SessionEnded | None = None, note: str = ""
) -> Assignment:
    """`tests` is the session that wrote the tests. The work and the conversation of `earlier` go on in this one."""
    kit, checkout, feature = bench.runtime.kit, bench.checkout, bench.attempt.feature
    if last := tests or earlier:
        feature = replace(feature, evidence=tuple(last.evidence), kind="change" if last.no_test else feature.kind)
    kept = earlier if earlier and earlier.stop != "revised" else None  # tests for other words are dropped
    written = tests.saved if tests else kept.tests if kept else None
    work, proof = Work(bench, id, feature, written, writes_tests=feature.kind != "feature"), bench.proof(feature)
    work.red = (last.red if last else None) or bench.red or {}
    if feature.kind == "feature" and not work.red:  # its tests were written under 0.1.0, which kept no record of that
        with proof.shell() as shell:
            work.red = proof.unmet(shell, feature)
    failure, files = next(iter(work.red.values()), ""), list[str]()
    is_ours = kit.settings["engine"] == "api"
    if is_ours and kit.settings["architecture"] == "direct":
        files = proof.paths(feature) or reached_sources(checkout.repo, proof.tests(feature), failure)
    continued = kept if kept and kept.stop != "asked" else None  # an answer may come in a later run
    may_dispute = feature.kind == "feature" and not continued and bool(tests or may_rewrite_tests(kit.settings))
    tools = kit.offered_for_feature("dispute_tests") if may_dispute else kit.offered_for_feature()
    assignment = work.assign("build", tools, partial(judge_work, work, feature), earlier)
    if files:  # shown as they are now, with any work that was carried over
        prompt = briefing.direct_prompt(kit, checkout.repo, feature, proof.tests(feature), files)
        return replace(assignment, prompt=prompt, files=files)
    if continued and is_ours:
        return replace(assignment, prompt=note, earlier=conversation_of(bench.runtime.journal, continued.session))
    task = briefing.build_task(kit, proof, feature, failure, may_dispute)
    return briefing.brief(kit, assignment, checkout.repo, feature, [task, note], proof.tests(feature), failure)


def judge_work(work: Work, feature: Feature, ctx: Context, claim: Claim) -> Verdicts:
    done = replace(feature, status="done")
    if feature.kind == "setup" and (claim.evidence or not feature.check):
        named = [*feature.evidence, *work.named_tests(claim)]
        done = replace(done, evidence=tuple(dict.fromkeys(named)))
    return work.prove(done, claim, with_held_out(work, all_stages(work.bench.runtime.kit, ctx)))
