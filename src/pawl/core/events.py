"""What a journal holds. An intent (`ModelCalled`, `ToolCalled`, `Committing`) is written before its effect.

Stored journals must keep opening: add events, and fields with defaults, but never rename or remove one.
Money is kept as decimal text.
"""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypedDict

FORMAT = 3
SIDE = ":side"  # after a session's id, on the model calls that its tools make outside the conversation
KINDS: dict[str, type["Event"]] = {}


class ImageRef(TypedDict):
    file: str  # in the folder beside the journal
    caption: str
    width: int
    height: int


@dataclass(kw_only=True)
class Event:
    type: ClassVar[str]
    time: float = 0
    session: str = ""

    def __init_subclass__(cls) -> None:
        cls.type = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        KINDS[cls.type] = cls

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type, **vars(self)}


@dataclass
class RunStarted(Event):
    """Written again each time the run is continued."""

    command: str  # run, ask or plan
    model: str
    rails: dict[str, Any]
    task: str = ""
    features: list[str] = field(default_factory=list)  # those open at this point
    spent: str = "0"  # before this point
    format: int = FORMAT


@dataclass
class RunEnded(Event):
    code: int
    message: str = ""


@dataclass
class Notice(Event):
    """A line for the user."""

    text: str


@dataclass
class SessionStarted(Event):
    role: str
    system: str
    tools: list[dict[str, Any]]
    prompt: str
    feature: str = ""
    parent: str = ""
    continues: str = ""  # the session whose conversation goes on in this one
    images: list[ImageRef] = field(default_factory=list)  # shown with the prompt


@dataclass
class SessionEnded(Event):
    stop: str
    message: str = ""
    exit_code: int | None = None  # set when the whole run stops here; the next run continues this session
    commit: str | None = None  # only in journals of 0.1.0, whose sessions made their own commits
    saved: str | None = None
    evidence: list[str] = field(default_factory=list)
    tests: str | None = None  # the ref of the tests that a model wrote for this session
    wrote_tests: bool = False  # it wrote tests that the list names
    proof: str = ""  # proven or checked, for work that passed
    red: dict[str, str] = field(default_factory=dict)  # how its evidence failed before the work
    subject: str = ""  # for the commit, if the agent wrote one
    no_test: bool = False  # the feature turned out to be a change that no test could show
    test_changes: list[str] = field(default_factory=list)  # a line for each existing test or assertion
    followed: dict[str, list[str]] = field(default_factory=dict)  # by feature: evidence that has moved or gone
    strength: str = ""  # how many breaks in the changed lines the evidence caught
    stages: list[str] = field(default_factory=list)  # those that examined the work, and had no objection
    doubts: list[str] = field(default_factory=list)  # why stages believe the work to be wrong
    questions: list[str] = field(default_factory=list)  # to which stages want the user's yes
    files: dict[str, str] = field(default_factory=dict)  # the held-out tests that it wrote, or what it learnt
    originals: dict[str, str] = field(default_factory=dict)  # those of these files that it added to, as it found them
    images: list[ImageRef] = field(default_factory=list)  # that the stages attached to work that passed
    mockups: list[ImageRef] = field(default_factory=list)  # the spec's pictures, to compare those with

    @property
    def has_failed(self) -> bool:
        """Whether its work is set aside. After the other stops, and the run's own, a later session takes it over."""
        return self.exit_code is None and (
            bool(self.doubts) or self.stop not in ("done", "asked", "disputed", "revised")
        )


@dataclass
class Told(Event):
    text: str
    key: str = ""


@dataclass
class Recalled(Event):
    """The session has been shown these entries of its memory."""

    topics: list[str]


@dataclass
class Received(Event):
    """An item has left the inbox, so this is the only copy of it."""

    id: str
    kind: str
    text: str = ""
    feature: str = ""
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Restarted(Event):
    """The conversation starts over from `prompt`."""

    prompt: str
    summary: str = ""


@dataclass
class ModelCalled(Event):
    reserved: str
    max_tokens: int
    feature: str = ""


@dataclass
class ModelReplied(Event):
    content: list[dict[str, Any]]  # the blocks that join the conversation; none when the reply was set aside
    text: str
    calls: list[dict[str, Any]]
    stop_reason: str
    usage: dict[str, Any]
    cost: str
    scripted: bool = False
    problem: str = ""  # why no call could be run, as the model is told


@dataclass
class ModelFailed(Event):
    error: str
    cost: str = "0"
    wait: float = 0


@dataclass
class Refused(Event):
    """The model service refused one of the session's requests, or its content filter stopped the reply."""

    category: str
    explanation: str
    feature: str = ""


@dataclass
class Paused(Event):
    """The session sleeps until a usage limit resets. That time is not active time."""

    reason: str
    until: float


@dataclass
class SliceLent(ModelCalled):
    """Part of the budget is with a worker. Like a call, it counts in full unless an answer comes."""


@dataclass
class SliceReturned(ModelFailed):
    """The worker's own calls are in the journal now."""


@dataclass
class ToolCalled(Event):
    id: str
    name: str
    arguments: dict[str, Any]
    reasoning: str


@dataclass
class ToolFinished(Event):
    id: str
    text: str
    is_error: bool
    seconds: float = 0
    images: list[ImageRef] = field(default_factory=list)


@dataclass
class Span(Event):
    """A timed part of a run. It belongs to no session, and names no test."""

    id: str
    kind: str  # start, setup, baseline, attempt, session, claim, stage, check, format, suite, tests, landing or hooks
    name: str  # of a stage or a phase, or the command of a check or a formatter
    feature: str
    parent: str  # the id of the span that it is part of
    start: float  # by the clock of the machine that ran it


@dataclass
class SpanStarted(Span):
    expected: float = 0  # the seconds that it took last time, if known
    place: str = ""  # of a stage among the stages, as in "3 of 20"


@dataclass
class SpanEnded(Span):
    seconds: float


@dataclass
class Guarded(Event):
    """A hook, or one of the runner's own guarantees, stepped in."""

    guard: str
    action: str  # deny, stop or flag
    text: str
    flag: str = ""
    feature: str = ""  # set when it happened outside any session


@dataclass
class WorkRefused(Event):
    """A stage that judges has sent work back. `commit` holds that work, on no branch, for `pawl learn`."""

    feature: str
    stage: str
    text: str
    commit: str


@dataclass
class HeldOutWritten(Event):
    """Only in journals of format 2."""

    feature: str
    description: str  # that they were written for
    files: dict[str, str]
    draft: bool = False  # the run stopped before they were accepted


@dataclass
class HeldOutFailed(Event):
    feature: str
    tests: list[str]


@dataclass
class HeldOutRuled(Event):
    """The reviewer was asked about `tests`, and found those in `dropped` wrong."""

    feature: str
    tests: list[str]
    dropped: list[str]


@dataclass
class Committing(Event):
    """`tree` passed its proof, and a branch is about to move to its commit."""

    tree: str
    parent: str
    proof: str
    evidence: list[str]
    feature: str = ""
    commit: str = ""
    test_changes: list[str] = field(default_factory=list)


@dataclass
class Rewritten(Event):
    """Commits that were waiting have been made again on another parent."""

    commits: dict[str, str]  # from the old hash to the new


@dataclass
class AttemptStarted(Event):
    """Written again if the attempt is continued, which may be with another model."""

    feature: str
    attempts: int
    rung: int  # from 1; 0 where there is no ladder
    model: str
    effort: str | None
    wording: dict[str, str] = field(default_factory=dict)  # of the feature, as its sessions are given it


@dataclass
class Progressed(Event):
    """A feature's whole progress, as it stands after a transition."""

    feature: str
    progress: dict[str, Any]


@dataclass
class Revised(Event):
    """The user has changed the feature since this attempt began. The next one takes over its work."""

    feature: str
    attempts: int
    before: dict[str, str]  # the wording


@dataclass
class AttemptFailed(Event):
    """The session `last` ended without proven work, and the feature gets another attempt."""

    feature: str
    attempts: int
    last: str


@dataclass
class SentBack(Event):
    """The work of the session `draft` passed where it was built, but could not land."""

    feature: str
    attempts: int
    reason: str
    draft: str
    for_message: bool = False  # nothing is wrong with it, but it has yet to hear a message from the user


@dataclass
class Asked(Event):
    """The session `last` ended on a question. The feature waits for the answer, with that session's work."""

    feature: str
    question: str
    options: list[str]
    last: str


@dataclass
class Answered(Event):
    feature: str
    answer: str


@dataclass
class FeatureEnded(Event):
    feature: str
    status: str
    reason: str = ""
    commit: str | None = None
    attempts: int = 0
    saved: str | None = None  # the ref of a blocked feature's most complete work
