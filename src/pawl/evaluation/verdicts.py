"""Whether a finished trial passed, failed, or says nothing about the model."""

import os
import re

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal
from pawl.evaluation import scoring
from pawl.evaluation.scenarios import Json, Scenario
from pawl.session.runtime import Runtime

TIMED_OUT = re.compile(r"timed out|Killed after \d|gave no answer in")  # as tests, commands and hooks report it
OVERLOADED = "A time limit ran out while the machine was overloaded. Lower --jobs, or run it when the machine is idle."


def unscored(why: str, code: int) -> Json:
    """`code` is the exit code that goes with it. One above 2 also stops the evaluation."""
    return {"unscored": why, "code": code}


def verdict_on(scenario: Scenario, runtime: Runtime, bare: bool = False) -> Json:
    journal = runtime.journal
    run = journal.all(e.RunEnded)[-1]
    answered = [event for event in journal.events if isinstance(event, e.ModelReplied | e.ModelFailed)]
    if run.code == 2 or run.code > 3:  # a fault, an unusable service or a signal
        return unscored(run.message, run.code)
    if answered and isinstance(last := answered[-1], e.ModelFailed) and last.wait:  # a ceiling fell during retries
        return unscored(f"The model service did not recover in time. {last.error}", 4)
    if not (end := journal.last(e.SessionEnded)):
        raise PawlError(f"{scenario.where}: the evidence passes before any work.", "Give the feature a failing test.")
    failures = scoring.failures(scenario, runtime, end)
    if failures and _met_a_time_limit(journal, end, failures) and _overloaded():
        return unscored(OVERLOADED, 1)
    is_committed = bare or any(each.status == "done" for each in journal.all(e.FeatureEnded))
    return {
        "passed": not failures,
        "failures": failures,
        "stop": end.stop,
        "uncited": scoring.uncited(journal),
        "wrong_commit": scoring.wrong_commit(scenario, end, failures) if is_committed else None,
        "flags": sorted({each.flag for each in journal.all(e.Guarded) if each.flag}),
    }


def _met_a_time_limit(journal: Journal, end: e.SessionEnded, failures: list[str]) -> bool:
    errors = [result.text for result in journal.all(e.ToolFinished) if result.is_error]
    return end.stop == "time_cap" or any(map(TIMED_OUT.search, [*errors, *failures]))


def _overloaded() -> bool:
    """Under load, slow code cannot be told from a busy machine. The five-minute mean covers an earlier timeout."""
    return max(os.getloadavg()[:2]) > (os.cpu_count() or 1)
