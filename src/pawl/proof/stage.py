"""A stage, and the one way in which work is put through the stages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pawl.core.hooks import Ask, Deny, Doubt, Flag, Found, Note, Skip, Verdict
from pawl.proof.candidate import Candidate, Occasion

NOT_PROVEN = "Not proven. "
MAY_INSIST = "If it is right as it is, finish again: a person will be asked to look."


@dataclass(frozen=True)
class Stage:
    """A kit's file sets these traits as variables, and `after`. One that has only `prove()` gets the defaults."""

    name: str
    prove: Callable[[Candidate], Verdict | Sequence[Verdict] | None]
    on: tuple[Occasion, ...] = ("build", "by_hand")
    sends_back: int | None = None  # times; after that its objection stands, and the work waits for the user
    flag: str = ""  # what a standing objection is flagged as; by default, the stage's name
    listed: bool = True  # whether passing it says enough to be named in the commit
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
    verdicts, passed = list[tuple[Stage, Verdict]](), []
    for stage in [stage for stage in stages if candidate.occasion in stage.on]:
        candidate.bench.reset_to(candidate.tree)
        answer = stage.prove(candidate)
        own = [_limited(stage, candidate, each) for each in ([answer] if isinstance(answer, Verdict) else answer or ())]
        for found in [each for each in own if isinstance(each, Found)]:
            candidate = replace(candidate, **found.fields)
        if not any(isinstance(each, Deny | Flag | Skip | Ask) for each in own):
            passed.append(stage)
        verdicts += [(stage, each) for each in own if not isinstance(each, Skip | Found)]
        if any(isinstance(each, Deny) for each in own):
            break
    return Judgement(candidate, verdicts, passed)


def _limited(stage: Stage, candidate: Candidate, verdict: Verdict) -> Verdict:
    """A stage that judges can be wrong, so it does not have the last word."""
    if not isinstance(verdict, Deny) or stage.sends_back is None:
        return verdict
    if candidate.attended or candidate.rejections.get(stage.name, 0) >= stage.sends_back:
        return Doubt(stage.flag or stage.name, verdict.reason)
    return Deny(f"{verdict.reason}\n{MAY_INSIST}")
