"""What a hook sees and what it may answer.

A hook is a Python file with a function for each event that it cares about:

    session_start(ctx)            before_tool(ctx, call)           stop(ctx)
    before_model(ctx, request)    after_tool(ctx, call, result)    session_end(ctx)
    after_model(ctx, reply)

Each returns nothing, a verdict, or a list of verdicts. Claude Code starts a process for every event, so this
module and those it imports stay quick to load: no dataclasses.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pawl.core.money import Budget, Price
from pawl.core.settings import Settings
from pawl.core.tools import Call, Result

EVENTS = ("session_start", "before_model", "after_model", "before_tool", "after_tool", "stop", "session_end")


class Note(NamedTuple):
    """Tell the model something. With a `key` it is said once a session, and survives compaction word for word."""

    text: str
    key: str = ""


class Skip(Note):
    """From a stage that is off, or had nothing to examine. The commit will not list it as passed."""

    def __new__(cls) -> "Skip":
        return super().__new__(cls, "")


class Flag(NamedTuple):
    """Warn the model and the user, and mark the feature for review. `kind` joins `ctx.flags`."""

    kind: str
    text: str


class Doubt(Flag):
    """From a stage that believes the work to be wrong. It uses up its attempts, and then waits for the user."""


class Ask(Note):
    """From a stage: the work may land once the user has answered yes to this question."""


class Found(Note):
    """From a stage: new values for fields of the candidate, which later stages and the commit then have."""

    fields: dict[str, Any]

    def __new__(cls, **fields: Any) -> "Found":
        found = super().__new__(cls, "")
        found.fields = fields
        return found


class Deny(NamedTuple):
    """Refuse a call (in `before_tool`) or a claim (in `stop`). The model reads the reason and goes on."""

    reason: str


class Stop(NamedTuple):
    """End the session, for the user to read why. `why` becomes the feature's `stop`."""

    message: str
    why: str = "hook"


Verdict = Note | Flag | Deny | Stop


class Hook(NamedTuple):
    name: str
    handlers: Mapping[str, Callable[..., Verdict | Iterable[Verdict] | None]]  # by event


class Request:
    """The model call about to be sent. `input_tokens` is an upper bound; a hook may lower `max_tokens`.

    With `text_only` the model can call no tool, and its reply stays out of the conversation.
    """

    def __init__(self, price: Price, input_tokens: int, max_tokens: int, text_only: bool = False) -> None:
        self.price, self.input_tokens, self.max_tokens = price, input_tokens, max_tokens
        self.text_only = text_only


class Reply(NamedTuple):
    text: str
    calls: list[Call]
    stop_reason: str
    usage: dict[str, Any]
    problems: Sequence[str] = ()  # why this reply ran no call, after those of the replies in a row before it


class Masks(Protocol):
    def mask(self, text: str) -> str:
        """`text` as a model may see it, with masks in place of secrets."""

    def has_mask(self, text: str) -> bool: ...


class Context(Protocol):
    """The session as a hook sees it, under any engine. Hooks keep no state: whatever they count is here."""

    @property
    def root(self) -> Path:
        """The workspace."""

    @property
    def settings(self) -> Settings: ...

    @property
    def session_id(self) -> str: ...

    @property
    def task(self) -> str:
        """The session's first message."""

    @property
    def attended(self) -> bool:
        """Whether a person is driving the session, as in plain Claude Code."""

    @property
    def steps(self) -> int:
        """Model calls answered so far."""

    @property
    def test_cycles(self) -> int:
        """Test runs and claims so far."""

    @property
    def minutes(self) -> float:
        """The run's active time, resumes included."""

    @property
    def budgets(self) -> Sequence[Budget]:
        """Every ceiling that the next call must fit under."""

    @property
    def call_times(self) -> Sequence[float]:
        """When the run's model calls were sent, as `time.time()`."""

    @property
    def history(self) -> Sequence[tuple[Call, Result]]:
        """The session's finished tool calls, oldest first. In `after_tool` the current one is not yet among them."""

    @property
    def flags(self) -> Sequence[str]:
        """The kinds of the flags raised in this session."""

    @property
    def masks(self) -> Masks: ...

    def protected(self, path: str, text: str | None = None) -> str | None:
        """Why `path` may not be changed (to hold `text`, where that is known), or None if it may."""

    def guidance(self, paths: Iterable[str]) -> list[Note]:
        """The rules (keys start with `rule:`) and skills for these paths that the model has not read yet."""

    def approve(self, call: Call, why: str) -> Deny | None:
        """Ask a person about `call`; with nobody there, queue it. None means that it may run now."""

    def leftovers(self) -> list[str]:
        """Uncommitted files, processes and temporary files that the session would leave behind."""
