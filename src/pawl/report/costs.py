"""A run's bill, split by feature, rung and kind of session."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from pawl.core import events as e
from pawl.core.journal import Journal


class Charge(NamedTuple):
    feature: str
    role: str  # of the session
    attempt: e.AttemptStarted | None  # None in journals of 0.1.0
    cost: Decimal


class RungCost(NamedTuple):
    number: int
    model: str
    effort: str | None
    attempts: int
    done: int  # features whose last attempt it made
    cost: Decimal


def charges(journal: Journal) -> Iterator[Charge]:
    """One for each model call that was made for a feature."""
    sessions: dict[str, e.SessionStarted] = {}
    attempts: dict[str, e.AttemptStarted] = {}
    for event in journal.events:
        match event:
            case e.SessionStarted():
                sessions[event.session] = sessions[event.session + e.SIDE] = event
            case e.AttemptStarted():
                attempts[event.feature] = event
            case e.ModelReplied() | e.ModelFailed() if (session := sessions.get(event.session)) and session.feature:
                yield Charge(session.feature, session.role, attempts.get(session.feature), Decimal(event.cost))


def by_rung(journal: Journal) -> list[RungCost]:
    """Lowest first, with its sub-agents. Empty if there was no ladder and all attempts were alike."""
    started, charged = journal.all(e.AttemptStarted), list(charges(journal))
    done = {(end.feature, end.attempts) for end in journal.all(e.FeatureEnded) if end.status == "done"}
    finishers = {(each.feature, each.attempts): _rung(each) for each in started}
    rows = []
    for rung in dict.fromkeys(map(_rung, started)):
        attempts = {(each.feature, each.attempts) for each in started if _rung(each) == rung}
        finished = sum(finishers[attempt] == rung for attempt in attempts & done)
        cost = sum((each.cost for each in charged if each.attempt and _rung(each.attempt) == rung), Decimal(0))
        rows.append(RungCost(*rung, len(attempts), finished, cost))
    if len(rows) == 1 and not rows[0].number:
        return []
    return sorted(rows, key=lambda row: row.number)


def _rung(attempt: e.AttemptStarted) -> tuple[int, str, str | None]:
    return attempt.rung, attempt.model, attempt.effort
