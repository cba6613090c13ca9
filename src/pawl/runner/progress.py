"""One feature's work so far, and what it has been told. These records outlive a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from pawl.core.events import SessionEnded
from pawl.features.question import Question

BUILD, TESTS, START = "build", "tests", ""  # the two phases that the runner knows by name, and whichever comes first


@dataclass(frozen=True)
class Feedback:
    """Something that a feature must hear before it lands. Only the user's is an instruction."""

    id: str
    kind: str  # message, answer, rejection, edit, dispute, conflict, refusal or failure
    author: str  # user, model or pawl
    text: str  # as the model is to read it
    is_heard: bool = False


@dataclass(frozen=True)
class Output:
    """What one session of a phase has left. The fields that it shares with SessionEnded are explained there."""

    phase: str
    session: str
    run: str  # the journal that holds its conversation
    stop: str = ""
    message: str = ""
    saved: str | None = None
    on: str | None = None  # the ref of the earlier phase's work, from which it started
    tests: str | None = None
    evidence: Sequence[str] = ()
    red: Mapping[str, str] = field(default_factory=dict)
    rung: int = 0  # of the ladder
    subject: str = ""
    no_test: bool = False
    wrote_tests: bool = False
    proof: str = ""
    stages: Sequence[str] = ()
    strength: str = ""
    test_changes: Sequence[str] = ()
    followed: Mapping[str, list[str]] = field(default_factory=dict)
    doubts: Sequence[str] = ()
    questions: Sequence[str] = ()
    flags: Sequence[Sequence[str]] = ()  # the kind and text of each that goes with this work
    rank: Sequence[int] = ()  # the higher, the nearer it is to done
    # Of a sealed phase:
    files: Mapping[str, str] | None = None
    originals: Mapping[str, str] = field(default_factory=dict)
    failed: Sequence[str] = ()  # a test for each time that it failed
    rulings: Mapping[str, bool] = field(default_factory=dict)  # whether the reviewer found each test wrong

    def ended_as(self, ended: SessionEnded) -> Self:
        return replace(
            self, **{each.name: getattr(ended, each.name) for each in fields(self) if hasattr(ended, each.name)}
        )


@dataclass(frozen=True)
class Progress:
    run: str = ""  # the last one that worked on it
    attempt: int = 1
    round: int = 0  # an answer or a dispute starts new sessions, and uses no attempt
    failures: int = 0  # attempts that have failed in a row
    climbed: int = 0  # rungs of the ladder
    returns: int = 0  # times that its proven work could not land
    wording: Mapping[str, str] = field(default_factory=dict)  # of the feature, as its sessions were given it
    outputs: Mapping[str, Output] = field(default_factory=dict)  # by phase
    drafts: Mapping[str, Output] = field(default_factory=dict)  # by phase: what its next session starts from
    begun: Output | None = None  # the session that is under way
    best: Output | None = None  # the most complete work of any attempt
    question: Question | None = None  # that it waits on
    asker: str = ""  # the phase that asked
    feedback: tuple[Feedback, ...] = ()
    flags: Sequence[Sequence[str]] = ()  # those that stay, whatever becomes of the work

    @property
    def work(self) -> Output | None:
        """The output that holds all the files so far."""
        return next((each for each in reversed(list(self.outputs.values())) if each.files is None), None)

    @property
    def sealed(self) -> list[Output]:
        return [each for each in self.outputs.values() if each.files is not None]

    @property
    def news(self) -> list[Feedback]:
        return [each for each in self.feedback if not each.is_heard]

    def session_id(self, feature: str, phase: str) -> str:
        """The same each time the run is continued, which is how a session finds its events again."""
        suffix = "" if phase == BUILD else f"/{phase.replace('_', '-')}"
        return f"{feature}#{self.attempt}{f'+{self.round}' if self.round else ''}{suffix}"

    def with_output(self, output: Output) -> Self:
        drafts = {phase: draft for phase, draft in self.drafts.items() if phase != output.phase}
        return replace(self, outputs={**self.outputs, output.phase: output}, drafts=drafts, begun=None)

    def with_draft(self, draft: Output) -> Self:
        return replace(self, drafts={**self.drafts, draft.phase: draft}, begun=None)

    def with_feedback(self, items: Iterable[Feedback]) -> Self:
        known = {each.id for each in self.feedback}
        return replace(self, feedback=(*self.feedback, *(each for each in items if each.id not in known)))

    def next_attempt(self) -> Self:
        return replace(self, attempt=self.attempt + 1, round=0)

    def next_round(self) -> Self:
        return replace(self, round=self.round + 1)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        question = stored["question"]
        typed = {
            **{key: {phase: Output(**each) for phase, each in stored[key].items()} for key in ("outputs", "drafts")},
            **{key: stored[key] and Output(**stored[key]) for key in ("begun", "best")},
            "question": question and Question(question[0], tuple(question[1])),
            "feedback": tuple(Feedback(**each) for each in stored["feedback"]),
        }
        return cls(**{**stored, **typed})


def send_back(progress: Progress, to: str, feedback: Feedback, keep_draft: bool = True) -> Progress:
    """Drop the outputs from the phase `to` on. Each becomes the draft of its phase, unless the work is to start afresh.

    Sealed tests depend on nothing but the feature's words, so they go only when it is sent back to the START.
    """
    open_ones = [phase for phase, output in progress.outputs.items() if output.files is None]
    if to == START:
        dropped = list(progress.outputs)
    elif to in open_ones:
        dropped = open_ones[open_ones.index(to) :]
    else:  # that phase has not finished, or was not wanted
        dropped = [phase for phase in open_ones if to == TESTS and progress.outputs[phase].proof]
    outputs = {phase: output for phase, output in progress.outputs.items() if phase not in dropped}
    drafts = {**progress.drafts, **{phase: progress.outputs[phase] for phase in dropped if phase in open_ones}}
    if not keep_draft:  # a fresh start has to hear the user again, and nothing about files that it does not have
        drafts = {}
        kept = [each for each in progress.feedback if each.kind in ("message", "answer", "rejection")]
        again = [replace(each, is_heard=each.kind != "rejection" and each.is_heard) for each in kept]
        progress = replace(progress, feedback=tuple(again))
    return replace(progress, outputs=outputs, drafts=drafts, begun=None, question=None).with_feedback([feedback])
