"""What Pawl needs of a place that hosts pull requests. Texts are as people wrote them, and so not to be trusted."""

from datetime import datetime
from typing import Literal, NamedTuple, Protocol


class Issue(NamedTuple):
    number: int
    title: str
    body: str
    author: str
    updated: datetime  # by an edit, a comment or anything else
    labeller: str  # who last set the label; empty if the forge does not say
    labelled: datetime


class Request(NamedTuple):
    """A pull request."""

    number: int
    url: str  # of its page
    state: Literal["open", "merged", "closed"]
    title: str  # without any prefix that marks a draft
    body: str
    base: str  # a branch
    head: str  # a commit
    is_draft: bool


class Comment(NamedTuple):
    id: str  # unique among all kinds of comment
    author: str
    text: str
    url: str
    created: datetime
    place: str = ""  # `path:line`, for a comment on the diff


class Check(NamedTuple):
    name: str
    state: Literal["passed", "failed", "running"]
    summary: str = ""
    job: int = 0  # which has a log


class Forge(Protocol):
    """Each method raises a PawlError if the forge refuses, or cannot be reached."""

    def default_branch(self) -> str: ...

    def can_write(self, user: str) -> bool:
        """False for a bot, and for a user who no longer exists."""

    def issues(self, label: str) -> list[Issue]:
        """The open ones with this label, oldest first."""

    def open_requests(self) -> list[Request]: ...

    def request(self, number: int) -> Request: ...

    def request_from(self, branch: str, base: str) -> Request | None:
        """The newest from this branch of the repository itself, in any state."""

    def open_request(self, branch: str, base: str, title: str, body: str, is_draft: bool) -> Request: ...

    def edit_request(self, request: Request, base: str, body: str, is_draft: bool) -> None: ...

    def comments(self, number: int) -> list[Comment]:
        """The conversation of an issue or a request, oldest first."""

    def reviews(self, number: int) -> list[Comment]:
        """What submitted reviews say, on the diff and as a whole, oldest first. An approval's own text is left out."""

    def comment(self, number: int, text: str) -> None: ...

    def checks(self, commit: str) -> list[Check]:
        """The latest result of each."""

    def log(self, check: Check) -> str:
        """Empty if it has none, or none any longer."""
