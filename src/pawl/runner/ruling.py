"""A held-out test can be wrong. When one keeps failing, a reviewer rules on it, out of the builder's hearing."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from pawl.core.events import HeldOutFailed, HeldOutRuled
from pawl.core.hooks import Context
from pawl.core.journal import Journal
from pawl.core.redact import redact
from pawl.core.text import clip
from pawl.engines.run import run_session
from pawl.features.feature import Feature
from pawl.proof.held_out import Failure, HeldOut, users_files
from pawl.proof.results import split_id
from pawl.runner.briefing import FILE_BUDGET, spec_text
from pawl.runner.progress import Progress
from pawl.runner.site import Site
from pawl.session.assignment import Claim, Verdicts
from pawl.session.subagents import read_result
from pawl.workspace.checkout import Checkout

MOST_STEPS, MOST_STEPS_DIRECT = 15, 2
OUTPUT_BUDGET = 1000  # characters for each failure
RULING = {
    "type": "object",
    "properties": {"wrong": {"type": "array", "items": {"type": "integer"}}, "reason": {"type": "string"}},
    "required": ["wrong"],
}


def held_out_of(progress: Progress, checkout: Checkout, feature: Feature) -> HeldOut:
    written = {path: text for each in progress.sealed for path, text in (each.files or {}).items()}
    dropped = sorted(test for each in progress.sealed for test, is_wrong in each.rulings.items() if is_wrong)
    originals = {path: text for each in progress.sealed for path, text in each.originals.items()}
    named = [test for each in progress.sealed for test in each.evidence]
    is_missing = bool(progress.sealed) and not written
    return HeldOut(feature, users_files(checkout, feature), written, dropped, originals, named, is_missing)


def with_rulings(progress: Progress, journal: Journal, session: str) -> Progress:
    """Add how the held-out tests have fared in this session."""
    failed = [test for each in journal.all(HeldOutFailed, session) for test in each.tests]
    ruled = {test: test in each.dropped for each in journal.all(HeldOutRuled, session) for test in each.tests}
    sealed = [
        replace(each, failed=[*each.failed, *failed], rulings={**each.rulings, **ruled}) for each in progress.sealed
    ]
    return replace(progress, outputs={**progress.outputs, **{each.phase: each for each in sealed}})


def referee(site: Site, progress: Progress, session: str) -> Callable[[HeldOut, Sequence[Failure]], list[str]]:
    """It rules on a model's test at its second failure, and once only. A model does not overrule the user."""
    open_to_doubt = {test for each in progress.sealed for test in each.failed if test not in each.rulings}

    def rule(tests: HeldOut, failures: Sequence[Failure]) -> list[str]:
        journal, id = site.runtime.journal, tests.feature.id
        journal.write(HeldOutFailed(id, [each.test for each in failures], session=session))
        doubted = [
            each for each in failures if each.test in open_to_doubt and split_id(each.test)[0] not in tests.users
        ]
        if not doubted:
            return []
        wrong = _ask_reviewer(site, session, tests, doubted)
        journal.write(HeldOutRuled(id, [each.test for each in doubted], wrong, session=session))
        return wrong

    return rule


def _ask_reviewer(site: Site, session: str, tests: HeldOut, doubted: Sequence[Failure]) -> list[str]:
    """Its reasons stay in its own session. With no ruling, all the tests stand."""
    runtime, kit, feature = site.runtime, site.runtime.kit, tests.feature
    paths = dict.fromkeys(split_id(each.test)[0] for each in doubted)
    failures = [f"{n}. {each.test}\n{clip(each.output, OUTPUT_BUDGET)}" for n, each in enumerate(doubted, 1)]
    task = kit.prompt(
        "held_out_ruling",
        id=feature.id,
        description=feature.description,
        spec=spec_text(site.bench.checkout.repo, feature),
        tests="\n\n".join(f"{path}\n{clip(tests.additions(path), FILE_BUDGET)}" for path in paths),
        failures=redact("\n\n".join(failures)),
    )

    def judge(ctx: Context, claim: Claim) -> Verdicts:
        read_result(RULING, claim.summary)
        return ()

    is_direct = kit.settings["architecture"] == "direct"
    offered = ("complete_task",) if is_direct else ("read_file", "grep", "list_files", "complete_task", "give_up")
    tools = [tool for tool in kit.offered() if tool.name in offered]
    id = f"{session}/ruling-{len(runtime.journal.all(HeldOutRuled, session)) + 1}"
    given = site.assignment(id, "review", tools, sealed=True, steps=MOST_STEPS_DIRECT if is_direct else MOST_STEPS)
    prompt = kit.prompt("delegated_json", task=task, schema=json.dumps(RULING))
    ended = run_session(runtime, replace(given, prompt=prompt, judge=judge, parent=session, final=False, schema=RULING))
    numbers = read_result(RULING, ended.message)["wrong"] if ended.stop == "done" else []
    return [each.test for number, each in enumerate(doubted, 1) if number in numbers]
