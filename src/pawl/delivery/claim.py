"""A runner's hold on a ticket for one round. Like a call's, a round's worst cost is booked before it begins."""

import threading
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from pawl.core.errors import PawlError
from pawl.core.ledger import Ledger
from pawl.core.money import usd
from pawl.delivery.ticket import LEASE, Ticket
from pawl.delivery.tracker import Tracker


def over_ceiling(tracker: Tracker, ticket: Ticket) -> str:
    """Why it may have no further round, if so."""
    rounds, cost = tracker.settings["max_rounds"], tracker.settings["max_cost_usd"]
    if ticket.rounds >= rounds:
        return f"lifetime: it has had {ticket.rounds} rounds, which is `forge.max_rounds`."
    if usd(ticket.spent) >= cost:
        return f"lifetime: it has cost ${usd(ticket.spent):.2f}, which is `forge.max_cost_usd`."
    return ""


class Claim:
    """Raises Moved if another runner was first. `ticket` is as it was before, with none of the booking."""

    def __init__(self, tracker: Tracker, ticket: Ticket, ledger: Ledger) -> None:
        self.ticket, self._tracker, self._ledger = ticket, tracker, ledger
        self._rails, self._before, self._calls = ledger.rails, ledger.spent, len(ledger.call_times)
        left = usd(tracker.settings["max_cost_usd"]) - usd(ticket.spent)
        allowed = max(min(usd(ledger.rails.max_feature_cost_usd), left), Decimal(0))
        self._booked = replace(ticket, spent=str(usd(ticket.spent) + allowed), rounds=ticket.rounds + 1)
        tracker.save(self._booked.held())
        ledger.rails = ledger.rails._replace(max_feature_cost_usd=float(allowed))
        self._ended, self._saving = threading.Event(), threading.Lock()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._renewer.start()

    def end(self, ticket: Ticket, commit: str = "") -> None:
        """Store `ticket` with what the round really cost. It counts if it called a model and came to an end."""
        self._ended.set()
        self._renewer.join()
        self._ledger.rails = self._rails
        self._ledger.write_off()
        cost = self._ledger.spent - self._before
        rounds = ticket.rounds + bool(self._ledger.call_times[self._calls :] and ticket is not self.ticket)
        self._tracker.save(replace(ticket.released(), spent=str(usd(ticket.spent) + cost), rounds=rounds), commit)

    def push(self, commit: str) -> None:
        """Put a commit on the branch while the round goes on. Like a person's, it is never rewritten."""
        with self._saving:
            self._tracker.save(self._booked.held(), commit)

    def _renew(self) -> None:
        while not self._ended.wait(LEASE / 3):
            with self._saving, suppress(PawlError):  # if the ticket is lost meanwhile, so is the round's last push
                self._tracker.save(self._booked.held())
