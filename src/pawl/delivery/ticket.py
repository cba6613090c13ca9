"""What Pawl remembers of a feature that it delivers by pull request. It is kept on the remote, for any clone."""

import hashlib
import os
import platform
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import psutil

Json = dict[str, Any]
LEASE = 900  # seconds for which a runner holds a ticket without renewing it


@dataclass(frozen=True)
class Ticket:
    id: str
    description: str  # the feature's, when the ticket was opened
    title: str = ""
    issue: int = 0
    status: Literal["pending", "waiting", "in_review", "blocked", "done"] = "pending"
    reason: str = ""  # why it is blocked, or done with no merge
    # Its lifetime's cost. While a round is under way, these include all that the round may use.
    spent: str = "0"
    rounds: int = 0
    holder: str = ""  # the runner that is working on it
    held_until: float = 0
    # Its branch:
    base: str = ""  # the branch that it is to be merged into
    fork: str = ""  # the commit of that branch on which it stands
    commits: Sequence[str] = ()  # those that Pawl made
    draft: str = ""  # the last commit, while that is unproven work
    work: Json = field(default_factory=dict)  # what was proven, as a runner's `Output`
    # Its request:
    number: int = 0
    url: str = ""
    shown: str = ""  # a hash of what Pawl last wrote there
    heard: Sequence[str] = ()  # the comments and failed checks that have been taken in
    outbox: Mapping[str, str] = field(default_factory=dict)  # comments still to post, by key
    reviews: Sequence[Json] = ()  # the orders of each round of mending, with the commits that they were about
    # Its next round:
    round: str = ""  # its kind, once it has begun
    orders: Sequence[Sequence[str]] = ()  # writers' comments: the address and the text of each
    failures: str = ""  # of its CI
    questions: Sequence[Json] = ()  # as a list notes them
    progress: Json = field(default_factory=dict)  # of a round that waits for an answer
    saved: Mapping[str, str] = field(default_factory=dict)  # the commit of each ref that `progress` names

    @property
    def is_taken(self) -> bool:
        """A runner that has died on this machine is not waited for."""
        machine, _, pid = self.holder.partition(":")
        is_dead = machine == this_runner().partition(":")[0] and not psutil.pid_exists(int(pid))
        return time.time() < self.held_until and self.holder != this_runner() and not is_dead

    @property
    def has_request(self) -> bool:
        """Whether it has an open one, or is about to."""
        return bool(self.work or self.draft) and self.status != "done" and not self.reason.startswith("closed")

    def held(self) -> Self:
        return replace(self, holder=this_runner(), held_until=time.time() + LEASE)

    def released(self) -> Self:
        return replace(self, holder="", held_until=0)

    def saying(self, text: str) -> Self:
        return replace(self, outbox={**self.outbox, os.urandom(8).hex(): text})

    def after_round(self) -> Self:
        return replace(self, round="", questions=(), progress={}, saved={})


def this_runner() -> str:
    """The machine's name is hashed, since the remote may be public."""
    return f"{hashlib.sha256(platform.node().encode()).hexdigest()[:12]}:{os.getpid()}"
