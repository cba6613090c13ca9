"""Where a run's money, tokens and time went, and which guards stepped in."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.money import prompt_tokens

Line = list[tuple[float, float]]  # active seconds, and a value


class Tokens(NamedTuple):
    cache_read: int
    cache_written: int
    uncached: int
    output: int

    @property
    def prompt(self) -> int:
        return self.cache_read + self.cache_written + self.uncached

    @property
    def hit_rate(self) -> str:
        return f"{self.cache_read / self.prompt:.0%}" if self.prompt else "none"


class ToolUse(NamedTuple):
    name: str
    calls: int
    median: float
    slowest: float
    total: float
    errors: list[tuple[e.ToolCalled, e.ToolFinished]]


def tokens(journal: Journal) -> Tokens:
    usages = [reply.usage for reply in journal.all(e.ModelReplied)]
    kinds = ("cache_read_input", "cache_creation_input", "input", "output")
    return Tokens(*(sum(usage.get(f"{kind}_tokens") or 0 for usage in usages) for kind in kinds))


def spending(journal: Journal) -> Line:
    calls = [(at, call.cost) for at, call in _timed(journal) if isinstance(call, e.ModelReplied | e.ModelFailed)]
    totals = accumulate(Decimal(cost) for _, cost in calls)
    return [(0, 0), *((at, float(total)) for (at, _), total in zip(calls, totals, strict=True))]


def context_sizes(journal: Journal) -> list[Line]:
    """A line for each session."""
    lines: dict[str, Line] = defaultdict(list)
    for at, event in _timed(journal):
        if isinstance(event, e.ModelReplied) and (size := prompt_tokens(event.usage)):
            lines[event.session].append((at, size))
        elif isinstance(event, e.SessionEnded) and (line := lines.get(event.session)):
            line.append((at, line[-1][1]))
    return list(lines.values())


def tool_use(journal: Journal) -> list[ToolUse]:
    """The tool that took longest comes first."""
    calls: dict[str, dict[str, e.ToolCalled]] = defaultdict(dict)  # under way, by session and id
    finished: dict[str, list[tuple[e.ToolCalled, e.ToolFinished]]] = defaultdict(list)
    for event in journal.events:
        if isinstance(event, e.ToolCalled):
            calls[event.session][event.id] = event
        elif isinstance(event, e.ToolFinished) and (call := calls[event.session].pop(event.id, None)):
            finished[call.name].append((call, event))
        elif isinstance(event, e.SessionEnded) and event.exit_code is None:
            for call in calls.pop(event.session, {}).values():  # such as the claim that passed, which has no result
                finished[call.name].append((call, e.ToolFinished(call.id, "", False, event.time - call.time)))
    uses = []
    for name, pairs in finished.items():
        times, errors = [end.seconds for _, end in pairs], [pair for pair in pairs if pair[1].is_error]
        uses.append(ToolUse(name, len(pairs), median(times), max(times), sum(times), errors))
    return sorted(uses, key=lambda use: -use.total)


def guards(journal: Journal) -> dict[str, list[e.Guarded]]:
    """The guard that fired most comes first."""
    fired = journal.all(e.Guarded)
    names = Counter(event.guard for event in fired).most_common()
    return {name: [event for event in fired if event.guard == name] for name, _ in names}


def _timed(journal: Journal) -> Iterator[tuple[float, e.Event]]:
    """Each event at its active time: the pause before a run was continued is left out."""
    origin = at = 0.0
    for event in journal.events:
        if isinstance(event, e.RunStarted):
            origin = event.time - at
        at = max(at, event.time - origin)  # a worker's events come late
        yield at, event
