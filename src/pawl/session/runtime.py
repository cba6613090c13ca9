"""What all the sessions of one run share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pawl.core.journal import Journal
from pawl.core.ledger import Ledger
from pawl.core.settings import Settings
from pawl.kit.load import Kit
from pawl.session.model import Model
from pawl.workspace.shell import Shell

Confirm = Callable[[str], bool]


@dataclass
class Runtime:
    root: Path
    kit: Kit
    settings: Settings  # the kit's, or a sub-agent's version of them
    journal: Journal
    ledger: Ledger
    model: Model
    confirm: Confirm | None = None  # puts a question to a person, if there is one
    halted: threading.Event = field(default_factory=threading.Event)  # a signal reaches only the main thread

    @classmethod
    def of(cls, kit: Kit, journal: Journal, confirm: Confirm | None = None) -> "Runtime":
        ledger, model = Ledger(journal, kit.settings.rails), Model(kit.settings["model"], kit.settings)
        return cls(kit.root, kit, kit.settings, journal, ledger, model, confirm)

    def open_shell(self) -> Shell:
        """Outside the sandbox, though still without keys: for init.sh and the package manager."""
        return Shell(self.root, self.settings.sandbox._replace(mode="off"))
