"""Where a run's time went, from its spans."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pawl.core.events import SpanEnded
from pawl.core.journal import Journal
from pawl.report.activity import label

TEST_RUNS = ("suite", "tests")
BRIEF = 1  # seconds; stages that take less, and run no test, share a row


class Part(NamedTuple):
    """A span, less the spans inside it. Its test runs count as its own."""

    span: SpanEnded
    seconds: float
    runs: list[SpanEnded]

    @property
    def is_the_models(self) -> bool:
        return self.span.kind == "session" or (self.span.kind, self.span.name) == ("stage", "reviewer")


class Row(NamedTuple):
    label: str
    seconds: float
    test_runs: int
    suite_runs: int  # among those


def parts(journal: Journal) -> Iterator[Part]:
    spans, inside = journal.all(SpanEnded), defaultdict(list)
    for span in spans:
        inside[span.parent].append(span)
    for span in [span for span in spans if span.kind not in TEST_RUNS]:
        others = _covered(each for each in inside[span.id] if each.kind not in TEST_RUNS)
        yield Part(span, max(span.seconds - others, 0), [each for each in inside[span.id] if each.kind in TEST_RUNS])


def rows(journal: Journal) -> list[Row]:
    """The longest first. Empty for a journal with no spans."""
    groups: dict[str, list[Part]] = defaultdict(list)
    for part in parts(journal):
        groups[label(part.span) + " (the model and its tools)" * part.is_the_models].append(part)
    for name, group in list(groups.items()):
        if group[0].span.kind == "stage" and (row := _row(name, group)).seconds < BRIEF and not row.test_runs:
            groups["other stages"] += groups.pop(name)
    return sorted((_row(name, group) for name, group in groups.items()), key=lambda row: -row.seconds)


def _row(name: str, group: list[Part]) -> Row:
    kinds = [run.kind for part in group for run in part.runs]
    return Row(name, sum(part.seconds for part in group), len(kinds), kinds.count("suite"))


def _covered(spans: Iterable[SpanEnded]) -> float:
    """Time in which several of them ran counts once."""
    total = reached = 0.0
    for span in sorted(spans, key=lambda span: span.start):
        end = span.start + span.seconds
        total += max(end - max(span.start, reached), 0)
        reached = max(reached, end)
    return total
