"""The stage that runs the held-out tests, and the reviewer's ruling on those that keep failing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from pawl.core.errors import ToolError
from pawl.core.events import HeldOutFailed, HeldOutRuled
from pawl.core.hooks import Context, Deny, Flag, Verdict
from pawl.core.redact import redact
from pawl.core.text import clip
from pawl.engines.run import run_session
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.results import split_id
from pawl.runner.briefing import FILE_BUDGET, SPEC_BUDGET, spec_text
from pawl.runner.held_out.tests import Failure, HeldOut
from pawl.runner.held_out.writer import sealed_assignment
from pawl.runner.workbench import Work
from pawl.session.assignment import Claim, Verdicts

FAILURES_BEFORE_RULING = 2
MOST_STEPS, MOST_STEPS_DIRECT = 15, 2
OUTPUT_BUDGET = 1000  # characters for each failure
RULING = re.compile(r"^\W*Wrong\W*(none|\d+(?:(?:[ ,#]|and)+\d+)*)", re.IGNORECASE | re.MULTILINE)


def with_held_out(work: Work, stages: Mapping[str, Stage]) -> dict[str, Stage]:
    """It follows the whole suite, so that a builder learns of held-out tests only when the visible ones pass."""
    pairs = list(stages.items())
    if HeldOut(work.journal, work.checkout, work.feature).files:
        pairs.insert(list(stages).index("regressions") + 1, ("held_out", partial(held_out, work)))
    return dict(pairs)


def held_out(work: Work, candidate: Candidate) -> list[Verdict]:
    kit, feature = work.bench.runtime.kit, work.feature
    candidate.show()
    tests = HeldOut(work.journal, work.checkout, feature)
    if failures := tests.run():
        work.journal.write(HeldOutFailed(feature.id, [each.test for each in failures], session=work.session))
    doubted = [
        each
        for each in failures
        if tests.times_failed[each.test] + 1 >= FAILURES_BEFORE_RULING
        and each.test not in tests.ruled
        and split_id(each.test)[0] not in tests.users  # a model does not overrule the user
    ]
    dropped = [*tests.dropped, *(_rule(work, candidate, tests, doubted) if doubted else ())]
    if standing := [each.test for each in failures if each.test not in dropped]:
        return [Deny(kit.prompt("held_out_failed", requirements=tests.requirements(standing)))]
    if dropped:
        return [Flag("held_out", f"The reviewer dropped held-out tests as wrong:\n{tests.requirements(dropped)}")]
    return []


def _rule(work: Work, candidate: Candidate, tests: HeldOut, doubted: Sequence[Failure]) -> list[str]:
    """The tests that the reviewer finds wrong. Its reasons stay in its own session. With no ruling, all stand."""
    runtime, feature, checkout = work.bench.runtime, work.feature, work.checkout
    kit, is_direct = runtime.kit, runtime.kit.settings["architecture"] == "direct"
    paths = dict.fromkeys(split_id(each.test)[0] for each in doubted)
    failures = [f"{n}. {each.test}\n{clip(each.output, OUTPUT_BUDGET)}" for n, each in enumerate(doubted, 1)]
    prompt = kit.prompt(
        "held_out_ruling",
        id=feature.id,
        description=feature.description,
        spec=clip(spec_text(checkout.repo, feature), SPEC_BUDGET),
        tests="\n\n".join(f"{path}\n{clip(tests.files[path], FILE_BUDGET)}" for path in paths),
        failures=redact("\n\n".join(failures)),
    )

    def judge(ctx: Context, claim: Claim) -> Verdicts:
        if not RULING.search(claim.summary):
            raise ToolError("Begin with the line `Wrong: none`, or with the numbers, as in `Wrong: 1, 3`.")
        return ()

    offered = ("complete_task",) if is_direct else ("read_file", "grep", "list_files", "complete_task", "give_up")
    number = len(work.journal.all(HeldOutRuled, work.session)) + 1
    assignment = sealed_assignment(
        work.bench,
        f"{work.session}/ruling-{number}",
        "review",
        [tool for tool in kit.offered() if tool.name in offered],
        MOST_STEPS_DIRECT if is_direct else MOST_STEPS,
    )
    try:
        ended = run_session(runtime, replace(assignment, prompt=prompt, judge=judge, parent=work.session, final=False))
    finally:
        candidate.show()
    ruling = RULING.search(ended.message) if ended.stop == "done" else None
    numbers = re.findall(r"\d+", ruling[1]) if ruling else []
    dropped = [each.test for n, each in enumerate(doubted, 1) if str(n) in numbers]
    work.journal.write(HeldOutRuled(feature.id, [each.test for each in doubted], dropped, session=work.session))
    return dropped
