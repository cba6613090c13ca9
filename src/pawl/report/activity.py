"""What Pawl itself is busy with, in words. `pawl status` uses this, so it imports nothing of the journal."""

from collections.abc import Collection

from pawl.core.events import Span, SpanStarted
from pawl.report.words import ROLES, duration, one_line

SLOW = 10  # seconds; a span that takes this long gets a line of its own in plain output
LABELS = {
    "start": "starting",
    "setup": "init.sh and installs",
    "baseline": "baseline",
    "attempt": "preparing sessions",
    "claim": "judging claims",
    "landing": "landing",
    "hooks": "commit hooks",
    "suite": "the whole suite",
    "tests": "some tests",
}
CONTAINERS = ("start", "attempt", "session", "claim")  # they say nothing once something runs inside them


def label(span: Span) -> str:
    if span.kind == "session":
        return ROLES.get(span.name, one_line(span.name))
    if span.kind in ("check", "format"):
        return f"`{one_line(span.name, 60)}`"
    return f"stage {one_line(span.name)}" if span.kind == "stage" else LABELS.get(span.kind, span.kind)


def innermost(spans: Collection[SpanStarted]) -> list[SpanStarted]:
    """Of the spans that are open, those with none open inside them."""
    parents = {span.parent for span in spans}
    return [span for span in spans if span.id not in parents]


def doing(span: SpanStarted, spans: Collection[SpanStarted], now: float) -> str:
    """As in "stage regressions (12 of 25): the whole suite, 32 s of about 1 min 9 s"."""
    by_id, path = {each.id: each for each in spans}, [span]
    while (parent := by_id.get(path[0].parent)) and parent.kind not in CONTAINERS:
        path.insert(0, parent)
    names = ": ".join(label(each) + (f" ({each.place})" if each.place else "") for each in path)
    return f"{names}, {duration(now - span.start)}" + (f" of about {duration(span.expected)}" * (span.expected >= 1))


def activities(spans: Collection[SpanStarted], now: float) -> dict[str, str]:
    """By feature. The run's own is under the empty name."""
    found: dict[str, list[str]] = {}
    for span in innermost(spans):
        found.setdefault(span.feature, []).append(doing(span, spans, now))
    return {feature: "; ".join(texts) for feature, texts in found.items()}
