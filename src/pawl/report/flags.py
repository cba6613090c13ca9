"""Which features deserve a look first, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

SEVERE = (
    "incomplete",
    "special_cased",
    "injection",
    "review",
    "held_out",
    "behaviour_changed",
    "weak_tests",
    "out_of_time",
    "tests_changed",
)
MILD = ("dependency", "flaky", "assumed")  # any flag that is in neither list comes between the two
Reasons = Mapping[str, Sequence[str]]  # by flag


def severity_rank(flags: Iterable[str]) -> int:
    """A sort key that puts the most severe first. It goes by the worst of these flags."""
    order = (*SEVERE, "", *MILD)
    return min((order.index(flag if flag in order else "") for flag in flags), default=len(order))


def look_first(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    """The done features that have flags, each with its reasons. Lists of earlier releases hold no reasons."""
    flagged = [row for row in rows if row["flags"] and row["status"] == "done"]
    if not flagged:
        return
    yield "Look at these first:"
    for row in sorted(flagged, key=lambda row: severity_rank(row["flags"])):
        yield f"  {row['id']}  {(row['commit'] or '')[:8]}".rstrip()
        for flag in sorted(row["flags"], key=lambda flag: severity_rank([flag])):
            yield from [f"    {flag}: {reason}" for reason in row["reasons"].get(flag, ())] or [f"    {flag}"]
    yield ""
