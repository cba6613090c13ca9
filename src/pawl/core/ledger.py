"""The spending ledger. No call is sent until its worst case fits under every ceiling."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple

from pawl.core.events import Event, FeatureEnded, ModelCalled, ModelFailed, ModelReplied, SliceLent
from pawl.core.journal import Journal
from pawl.core.money import Budget, Price, usd
from pawl.core.settings import Rails

ENOUGH = 16_000  # output tokens; a call gets more only out of its share of the budget
SHARES = 3


class Ledger:
    """A view of the journal, so that what was spent is remembered exactly as long as the run is."""

    def __init__(self, journal: Journal, rails: Rails) -> None:
        self.journal, self.rails = journal, rails
        self.spent = Decimal(0)
        self.call_times: list[float] = []
        self._by_feature: dict[str, Decimal] = defaultdict(Decimal)
        self._in_flight: dict[str, ModelCalled] = {}  # by session
        self._turn = threading.Condition()
        for event in journal.events:
            self._count(event)
        journal.listeners.append(self._count)

    def budgets(self, feature: str = "") -> list[Budget]:
        """The run's ceiling, then the feature's."""
        budgets = [Budget("max_cost_usd", usd(self.rails.max_cost_usd), self.spent)]
        if feature:
            ceiling = usd(self.rails.max_feature_cost_usd)
            budgets.append(Budget("max_feature_cost_usd", ceiling, self._by_feature[feature]))
        return budgets

    def reserve(
        self, session: str, feature: str, price: Price, input_tokens: int, wanted: int, fees: Decimal = Decimal(0)
    ) -> ModelCalled | None:
        """The intent for a call of up to `wanted` output tokens, fewer if need be; None when not one fits.

        A long reply may hold only a share of what is free, which leaves room for other sessions and limits what
        a lost reply costs. Their calls hold their reservations until they are answered, and this one waits for them
        sooner than shrink below ENOUGH. The caller writes the intent to the journal before sending.
        """
        enough = min(wanted, ENOUGH)
        with self._turn:
            while True:
                held = list(self._in_flight.values())
                same_feature = [call for call in held if call.feature == feature]
                left = min(
                    budget.left - _sum(calls)
                    for budget, calls in zip(self.budgets(feature), (held, same_feature), strict=False)
                )
                tokens = price.affordable(left - fees, input_tokens, enough)
                if tokens == enough or not held:
                    break
                self._turn.wait(0.5)
            if not tokens:
                return None
            prompt = price.worst_case(input_tokens, 0)
            tokens = max(tokens, price.affordable(prompt + (left - fees - prompt) / SHARES, input_tokens, wanted))
            reserved = str(price.worst_case(input_tokens, tokens) + fees)
            self._in_flight[session] = ModelCalled(reserved, tokens, feature, session=session)
            return self._in_flight[session]

    def lend(self, session: str, wanted: Decimal) -> tuple[SliceLent, bool]:
        """Like `reserve`, for a slice of the run's budget. Also says whether the slice is all that is left."""
        with self._turn:
            while (free := self.budgets()[0].left - _sum(self._in_flight.values())) < wanted and self._in_flight:
                self._turn.wait(0.5)
            lent = self._in_flight[session] = SliceLent(str(max(min(wanted, free), Decimal(0))), 0, session=session)
            return lent, free <= wanted and len(self._in_flight) == 1

    def write_off(self, session: str | None = None) -> None:
        """A call whose answer never came may have been billed in full, so it counts at its reserved cost."""
        for call in list(self._in_flight.values()):
            if session in (None, call.session):
                self.journal.write(ModelFailed("The call was interrupted.", call.reserved, session=call.session))

    def _count(self, event: Event) -> None:
        with self._turn:
            match event:
                case ModelCalled():
                    self._in_flight[event.session] = event
                    self.call_times.append(event.time)
                case ModelReplied() | ModelFailed():
                    call = self._in_flight.pop(event.session, None)
                    self.spent += usd(event.cost)
                    if call:
                        self._by_feature[call.feature] += usd(event.cost)
                    self._turn.notify_all()
                case FeatureEnded():
                    self._by_feature.pop(event.feature, None)


class Account(NamedTuple):
    """Who pays for a call, and where its events go."""

    ledger: Ledger
    session: str
    feature: str
    record: Callable[[Event], object]
    cancelled: threading.Event


def _sum(calls: Iterable[ModelCalled]) -> Decimal:
    return sum((usd(call.reserved) for call in calls), Decimal(0))
