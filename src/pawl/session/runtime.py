"""What all the sessions of one run share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from pawl.core.events import SessionEnded, ToolCalled
from pawl.core.journal import Journal
from pawl.core.ledger import Ledger
from pawl.kit.load import Kit
from pawl.models.local.server import Server
from pawl.models.providers import Providers

Confirm = Callable[[str], bool]


@dataclass(frozen=True)
class Runtime:
    kit: Kit
    journal: Journal
    ledger: Ledger
    providers: Providers
    confirm: Confirm | None = None  # puts a question to a person, if there is one
    cancelled: threading.Event = field(default_factory=threading.Event)  # a signal reaches only the main thread
    outdated: set[str] = field(default_factory=set)  # features that the user has changed under their sessions
    slow_proofs: set[str] = field(default_factory=set)  # features whose proof is under way, with a slow suite

    @classmethod
    def of(cls, kit: Kit, journal: Journal, confirm: Confirm | None = None, server: Server | None = None) -> "Runtime":
        return cls(kit, journal, Ledger(journal, kit.settings.rails), Providers(kit.settings, server), confirm)

    def was_cut_off(self, session: str) -> bool:
        """Whether a kill or a fault stopped it, so that its latest changes may be nowhere but in its folder."""
        events = reversed(self.journal.sessions.get(session, []))
        last = next((each for each in events if isinstance(each, ToolCalled | SessionEnded)), None)
        return last.stop == "fault" if isinstance(last, SessionEnded) else bool(last)
