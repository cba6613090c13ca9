"""Running trials side by side under one ceiling. None starts until all that it may spend is set aside."""

import json
import multiprocessing
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from decimal import Decimal
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory

from pawl.core.errors import Ended
from pawl.core.events import ModelCalled, ModelFailed, ModelReplied
from pawl.core.journal import Journal
from pawl.core.signals import interruptible
from pawl.evaluation.scenarios import Json
from pawl.evaluation.trial import Trial, main
from pawl.evaluation.verdicts import unscored
from pawl.report.summary import cost

# A fork has the SDK imported already. macOS's own libraries do not survive one.
PROCESSES = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
OUT_OF_MONEY = unscored("The evaluation's ceiling is reached. Raise it with --max-cost.", 3)


class Running:
    def __init__(self, trial: Trial, allowance: Decimal) -> None:
        self.trial, self.allowance, self.started = trial, allowance, time.monotonic()
        self._scratch = TemporaryDirectory(prefix="pawl-eval-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name).resolve()
        self.process = PROCESSES.Process(target=main, args=(trial._replace(ceiling=allowance), self._folder))
        self.process.start()

    def finish(self) -> tuple[Json, Decimal]:
        """Its row in the results, and what it cost."""
        self.process.join()
        with self._scratch:
            left = self._folder / "verdict.json"
            died = unscored(f"The trial's process ended with code {self.process.exitcode}.", 2)
            verdict = json.loads(left.read_text()) if left.exists() else died
        if verdict.get("stop") == "cost_cap" and self.allowance < self.trial.ceiling:
            verdict = OUT_OF_MONEY
        journal = Journal(self.trial.trace)
        replies, spent = journal.all(ModelReplied), cost(journal) + _unanswered(journal)
        measured = {"steps": len(replies), "cost_usd": float(spent), "seconds": round(time.monotonic() - self.started)}
        labels = {"model": "scripted"} if any(reply.scripted for reply in replies) else {}
        return _row(self.trial, verdict | measured | labels), spent


def run_trials(trials: Sequence[Trial], jobs: int, ceiling: Decimal, report: Callable[[Json], None]) -> list[Json]:
    """A row for each trial. None is started after the ceiling is reached, the service fails or a signal comes."""
    waiting, free = deque(trials), ceiling
    halt: Json = {}  # the verdict on those that are not started
    running: dict[int, Running] = {}
    rows: dict[Path, Json] = {}
    with interruptible():
        while running or (waiting and not halt):
            try:
                # A trial takes less than its own ceiling only when nothing that is running could give some back.
                while waiting and not halt and len(running) < jobs and (not running or free >= waiting[0].ceiling):
                    if free <= 0:
                        halt = OUT_OF_MONEY
                        break
                    started = Running(waiting[0], min(free, waiting.popleft().ceiling))
                    running[started.process.sentinel], free = started, free - started.allowance
                ready = wait(list(running)) if running else []
                for sentinel in [sentinel for sentinel in running if sentinel in ready]:
                    row, spent = (done := running.pop(sentinel)).finish()
                    if row["code"] > 128:  # stopped by a signal, which is ours if the evaluation got one first
                        row |= halt
                    rows[done.trial.trace], free = row, free + done.allowance - spent
                    halt = halt or (unscored(row["unscored"], row["code"]) if row["code"] > 2 else {})
                    report(row)
            except Ended as end:
                halt = unscored(end.message, end.exit_code or 130)
                for each in running.values():
                    each.process.terminate()
    return [rows.get(trial.trace) or _row(trial, halt) for trial in trials]


def _unanswered(journal: Journal) -> Decimal:
    """Calls that a dead process never saw answered may have been billed in full."""
    calls = (event for event in journal.events if isinstance(event, ModelCalled | ModelReplied | ModelFailed))
    last = {call.session: call for call in calls}
    return sum((Decimal(call.reserved) for call in last.values() if isinstance(call, ModelCalled)), Decimal(0))


def _row(trial: Trial, known: Json) -> Json:
    return {
        "scenario": trial.scenario.id,
        "repeat": trial.repeat,
        "baseline": trial.baseline,
        "tags": list(trial.scenario.tags),
        "must_fail": trial.scenario.must_fail,
        "model": "scripted" if trial.scripted else trial.model,
        "trace": str(trial.trace) if trial.trace.exists() else None,
        **dict.fromkeys(("passed", "stop", "uncited", "unscored", "wrong_commit")),
        **dict.fromkeys(("code", "steps", "cost_usd", "seconds"), 0),
        "failures": [],
        "flags": [],
        **known,
    }
