"""The session that builds a feature. Its claim is proven here, and committed only when it lands."""

from collections.abc import Sequence
from dataclasses import replace

from pawl.core.events import SessionEnded
from pawl.core.hooks import Context, Deny
from pawl.engines.run import recorded_end, run_session
from pawl.features.feature import Feature
from pawl.proof.evidence import PATH
from pawl.proof.results import split_id
from pawl.proof.stages import all_stages
from pawl.runner import briefing
from pawl.runner.workbench import Work, Workbench
from pawl.session.assignment import Assignment, Verdicts
from pawl.session.subagents import conversation_of

Red = dict[str, str] | None  # why each piece of evidence fails before the work, where that has been seen


def build(
    bench: Workbench, id: str, feature: Feature, red: Red, tests: str | None = None, may_dispute: bool = False
) -> SessionEnded:
    """`tests` is the ref of the tests that an earlier session wrote."""
    runtime = bench.runtime
    return recorded_end(runtime, id) or run_session(
        runtime, build_assignment(bench, id, feature, red, tests, may_dispute)
    )


def build_assignment(
    bench: Workbench, id: str, feature: Feature, red: Red, tests: str | None = None, may_dispute: bool = False
) -> Assignment:
    kit, checkout, planned = bench.runtime.kit, bench.checkout, bench.attempt
    frozen, conflicts = bench.lay_on_base(tests)
    # A change or a set-up has no earlier session to write the test files that it names.
    named = [split_id(test)[0] for test in bench.proof().tests(feature)]
    unwritten = [] if tests else [path for path in named if not checkout.repo.resolve(f"{frozen}:{path}")]
    work, proof = Work(bench, id, feature, frozen, [*unwritten, *conflicts]), bench.proof(feature)
    if red is None and feature.kind == "feature":
        with proof.shell() as shell:
            red = proof.unmet(shell, feature)
        checkout.show(planned.base, frozen)
    proven: list[Feature] = []

    def judge(ctx: Context, summary: str, evidence: Sequence[str]) -> Verdicts:
        done = replace(feature, status="done")
        if feature.kind == "setup" and (evidence or not feature.check):
            done = replace(done, evidence=(*proof.paths(feature), *work.named_tests(evidence)))
        verdicts = work.prove(done, summary, all_stages(kit, ctx))
        proven[:] = [] if any(isinstance(verdict, Deny) for _, verdict in verdicts) else [done]
        return verdicts

    def finish(ended: SessionEnded) -> Verdicts:
        if proven:
            ended.evidence, ended.tests, ended.wrote_tests = list(proven[0].evidence), tests, bool(unwritten)
            ended.proof = label(feature, seen_red=bool(tests) or any(not item.startswith(PATH) for item in red or ()))
        elif ended.stop == "done":  # a tool ended the session in that word, with no claim
            ended.stop = "unproven"
        return work.finish(ended)

    failure, files = next(iter((red or {}).values()), ""), list[str]()
    if kit.settings["architecture"] == "direct" and kit.settings["engine"] == "api":
        files = briefing.files_concerned(checkout.repo, proof.tests(feature), proof.paths(feature), failure)
    goes_on = planned.draft if kit.settings["engine"] == "api" and not files else None
    prompt = (
        planned.note if goes_on else briefing.build_prompt(kit, checkout.repo, proof, feature, failure, planned.note)
    )
    tools = kit.offered("dispute_tests") if may_dispute else kit.offered()
    assignment = work.assign("build", prompt, tools, judge, carried=planned.draft.saved if planned.draft else None)
    if files:  # shown as they are now, with any work that was carried over
        prompt = briefing.direct_prompt(kit, checkout.root, feature, proof.tests(feature), files)
    earlier = conversation_of(bench.runtime.journal, goes_on.session) if goes_on else ()
    return replace(assignment, prompt=prompt, finish=finish, files=files, earlier=earlier)


def label(feature: Feature, seen_red: bool) -> str:
    """Proven means that a test or check was seen failing before. A missing file is no such thing."""
    return "proven" if feature.kind == "setup" or (feature.kind == "feature" and seen_red) else "checked"
