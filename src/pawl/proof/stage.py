"""A stage, and the one way in which work is put through the stages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pawl.core.cancel import GRACE, start
from pawl.core.hooks import Ask, Deny, Doubt, Flag, Found, Note, Skip, Verdict
from pawl.core.spans import span
from pawl.proof.candidate import Candidate, Occasion

NOT_PROVEN = "Not proven. "
SUITE = "regressions"  # the stage that runs it
Answer = Verdict | Sequence[Verdict] | None
MAY_INSIST = "If it is right as it is, finish again: a person will be asked to look."


@dataclass(frozen=True)
class Stage:
    """A kit's file sets these traits as variables, and `after`. One that has only `prove()` gets the defaults."""

    name: str
    prove: Callable[[Candidate], Answer]
    on: tuple[Occasion, ...] = ("build", "by_hand")
    sends_back: int | None = None  # times; after that its objection stands, and the work waits for the user
    flag: str = ""  # what a standing objection is flagged as; by default, the stage's name
    listed: bool = True  # whether passing it says enough to be named in the commit
    early: Callable[[Candidate], bool] = lambda candidate: False  # whether it may run beside a slow suite
    lasting: bool = False  # whether its flags stay on the feature when this work is sent back


@dataclass(frozen=True)
class Judgement:
    candidate: Candidate  # with what the stages found
    verdicts: list[tuple[Stage, Verdict]]
    passed: list[Stage]  # those that examined the work, and had no objection

    def all(self, kind: type[Any]) -> list[Any]:
        return [verdict for _, verdict in self.verdicts if isinstance(verdict, kind)]

    @property
    def denial(self) -> str:
        return next((each.reason for each in self.all(Deny)), "")

    @property
    def label(self) -> str:
        is_proven = self.candidate.was_red or self.candidate.feature.traits.sets_up
        return "proven" if is_proven and not self.all(Doubt) else "checked"

    def for_the_model(self) -> list[tuple[str, Verdict]]:
        """A flag on rejected work is only advice, since the next claim may mend its cause."""
        advice = [stage for stage, _ in self.verdicts if self.denial and not stage.lasting]
        return [
            (stage.name, Note(verdict.text) if isinstance(verdict, Flag) and stage in advice else verdict)
            for stage, verdict in self.verdicts
            if not isinstance(verdict, Ask)
        ]


def prove(candidate: Candidate, stages: Iterable[Stage]) -> Judgement:
    """Run the stages for the candidate's occasion, up to the first rejection. Each finds the work as it was given."""
    with ExitStack() as stack:
        return _judge(candidate, [stage for stage in stages if candidate.occasion in stage.on], stack)


def _judge(candidate: Candidate, stages: Sequence[Stage], stack: ExitStack) -> Judgement:
    verdicts, passed, started = list[tuple[Stage, Verdict]](), [], dict[tuple[str, str], Future[Answer]]()
    for number, stage in enumerate(stages):
        candidate.bench.reset_to(candidate.tree)
        if stage.name == SUITE and candidate.bench.is_slow:
            for later in [each for each in stages[number + 1 :] if each.early(candidate)]:
                started[later.name, candidate.tree] = stack.enter_context(_beside(later, candidate))
        is_started, place = (stage.name, candidate.tree) in started, f"{number + 1} of {len(stages)}"
        answer = started[stage.name, candidate.tree].result() if is_started else _timed(stage, candidate, place)
        own = [_limited(stage, candidate, each) for each in ([answer] if isinstance(answer, Verdict) else answer or ())]
        for found in [each for each in own if isinstance(each, Found)]:
            candidate = replace(candidate, **found.fields)
        if not any(isinstance(each, Deny | Flag | Skip | Ask) for each in own):
            passed.append(stage)
        verdicts += [(stage, each) for each in own if not isinstance(each, Skip | Found)]
        if any(isinstance(each, Deny) for each in own):
            break
    return Judgement(candidate, verdicts, passed)


def _timed(stage: Stage, candidate: Candidate, place: str = "") -> Answer:
    with span("stage", stage.name, place=place):
        return stage.prove(candidate)


@contextmanager
def _beside(stage: Stage, candidate: Candidate) -> Iterator[Future[Answer]]:
    """Start a stage on a copy of the files, since the checkout is busy and may hold held-out tests."""
    with TemporaryDirectory(dir=candidate.checkout.folder) as folder:
        candidate.repo.top.git("checkout-index", "--all", f"--prefix={folder}/")
        job = start(_timed, stage, replace(candidate, copy=Path(folder, candidate.repo.prefix)))
        try:
            yield job
        except BaseException:
            wait([job], timeout=GRACE)
            raise
        job.result()  # even where another stage has rejected the work, a ceiling or a fault must stop the run


def _limited(stage: Stage, candidate: Candidate, verdict: Verdict) -> Verdict:
    """A stage that judges can be wrong, so it does not have the last word."""
    if not isinstance(verdict, Deny) or stage.sends_back is None:
        return verdict
    if candidate.attended or candidate.rejections.get(stage.name, 0) >= stage.sends_back:
        return Doubt(stage.flag or stage.name, verdict.reason)
    return Deny(f"{verdict.reason}\n{MAY_INSIST}")
