"""The statistics. Repeats of one scenario are not independent, so the scenario is the unit throughout."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import mean, median, stdev

from pawl.evaluation.scenarios import Json

Z = 1.96  # for 95%


def scored(rows: Sequence[Json]) -> list[Json]:
    return [row for row in rows if row["passed"] is not None and not row["must_fail"]]


def figures(rows: Sequence[Json]) -> Json:
    """A figure that nothing measured is None."""
    rows = scored(rows)
    costs, counts = [row["cost_usd"] for row in rows], [row["uncited"] for row in rows if row["uncited"] is not None]
    failed, by_repeat = [row for row in rows if not row["passed"]], list(rates(rows, "repeat").values())
    tags = dict.fromkeys(tag for row in rows for tag in row["tags"])
    return {
        **completion(rows),
        "median_steps": median(row["steps"] for row in rows) if rows else None,
        "median_cost_usd": median(costs) if rows else None,
        "max_cost_usd": max(costs, default=None),
        "by_repeat": by_repeat,
        "repeat_deviation": stdev(by_repeat) if len(by_repeat) > 1 else None,
        "unsteady": [id for id, rate in rates(rows).items() if 0 < rate < 1],
        "graceful_failure": _mean([row["stop"] != "done" for row in failed]),
        "wrong_commits": wrong_commits(rows),
        "uncited_statements": _mean(counts),
        "groups": {tag: completion([row for row in rows if tag in row["tags"]]) for tag in tags},
    }


def wrong_commits(rows: Sequence[Json]) -> Json | None:
    """Of the commits that hidden tests could judge, those that fail them."""
    commits = [row for row in rows if row.get("wrong_commit") is not None]
    wrong = [row for row in commits if row["wrong_commit"]]
    if not commits:
        return None
    return {
        "share": _mean([row["wrong_commit"] for row in commits]),
        "wrong": len(wrong),
        "commits": len(commits),
        "unflagged": sum(not row["flags"] for row in wrong),
    }


def completion(rows: Sequence[Json]) -> Json:
    each = list(rates(rows).values())
    return {
        "completion": _mean(each),
        "interval": interval(mean(each), len(each)) if each else None,
        "scenarios": len(each),
        "trials": len(rows),
    }


def rates(rows: Sequence[Json], key: str = "scenario") -> dict[str, float]:
    outcomes = defaultdict(list)
    for row in rows:
        outcomes[row[key]].append(row["passed"])
    return {name: sum(passed) / len(passed) for name, passed in outcomes.items()}


def interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's. A scenario's pass rate varies no more than one trial's outcome does, so this errs on the wide side."""
    middle, reach = rate + Z**2 / (2 * count), Z * sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))
    scale = 1 + Z**2 / count
    return round(max((middle - reach) / scale, 0), 4), round(min((middle + reach) / scale, 1), 4)


def _mean(values: Sequence[float]) -> float | None:
    """Rounded, so that a rate that is exactly on its target is not a hair under it."""
    return round(float(mean(values)), 9) if values else None
