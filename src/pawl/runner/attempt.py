"""One attempt at one feature: see its evidence fail, have tests written if it has none, and have it built."""

from dataclasses import replace

from pawl.core.events import Guarded, SessionEnded
from pawl.features.feature import Feature
from pawl.runner.build import build
from pawl.runner.history import Attempt, Result
from pawl.runner.tests_first import write_tests
from pawl.runner.workbench import Workbench
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts


def attempt(runtime: Runtime, checkouts: Checkouts, planned: Attempt) -> Result:
    feature = planned.feature
    with checkouts.lease(planned.base, feature.id) as checkout:
        bench = Workbench(runtime, checkout, planned)
        red = failing_evidence(bench, feature)
        if red == {}:
            return Result(planned, None)
        if draft := planned.draft:
            feature = replace(feature, evidence=tuple(draft.evidence))
            return Result(planned, build(bench, planned.id, feature, red, draft.tests))
        if bench.proof().needs_tests(feature):
            return Result(planned, tests_then_build(bench))
        return Result(planned, build(bench, planned.id, feature, red))


def failing_evidence(bench: Workbench, feature: Feature) -> dict[str, str] | None:
    """Why each piece of evidence fails before any work. None if there is nothing that has to fail."""
    proof = bench.proof()
    if feature.kind == "change" or not proof.is_runnable(feature) or proof.unwritten(feature):
        return None
    with proof.shell() as shell:
        # The baseline may be from an earlier run, so passing there is not enough to call a feature done.
        red = proof.unmet_in(shell, feature, bench.before) or proof.unmet(shell, feature)
    if skipped := [item for item, why in red.items() if why.startswith("Skipped")]:
        fix = "Unless building the feature lifts the skip, remove it, or list the file under `may_change`."
        bench.runtime.journal.notice(
            f"{skipped[0]} is skipped rather than failing, and sessions may not edit it. {fix}"
        )
    return red


def tests_then_build(bench: Workbench) -> SessionEnded:
    """The tests travel from one session to the next under a ref. The builder may dispute them once."""
    planned, runtime = bench.attempt, bench.runtime
    note, tests = planned.note, None
    for again in ("", "-again"):
        written, red = write_tests(bench, f"{planned.id}/tests{again}", note, tests)
        if written.stop != "done":
            return written
        tests = written.saved
        evidence = tuple(dict.fromkeys([*written.evidence, *planned.feature.evidence]))
        feature = replace(planned.feature, evidence=evidence)
        built = build(bench, f"{planned.id}{again}", feature, red, tests, may_dispute=not again)
        if not any(event.flag == "disputed" for event in runtime.journal.all(Guarded, built.session)):
            break
        note = runtime.kit.prompt("rewrite_tests", evidence=", ".join(written.evidence), objection=built.message)
    return built
