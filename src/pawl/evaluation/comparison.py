"""Two sets of trials, paired by scenario. Pairing takes out how much scenarios differ from each other."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import mean, pstdev, stdev

from pawl.evaluation.figures import Z, figures, rates, scored
from pawl.evaluation.scenarios import Json

FEWEST = 6  # scenarios. Five can all move one way by chance more than one time in twenty


def compare(earlier: Sequence[Json], now: Sequence[Json]) -> Json:
    """Over the scenarios that both scored. `p` is the two-sided sign test's."""
    old, new = rates(scored(earlier)), rates(scored(now))
    shared = [id for id in new if id in old]
    better, worse = [id for id in shared if new[id] > old[id]], [id for id in shared if new[id] < old[id]]
    changed = len(better) + len(worse)
    tail = sum(comb(changed, count) for count in range(min(len(better), len(worse)) + 1)) / 2**changed
    before, after = (figures([row for row in rows if row["scenario"] in shared]) for rows in (earlier, now))
    return {
        "before": before,
        "after": after,
        "better": better,
        "worse": worse,
        "p": min(2 * tail, 1),
        "passes": _passes([new[id] - old[id] for id in shared]),
        "cost_usd": _costs([_cost(now, id) - _cost(earlier, id) for id in shared]),
    }


def _passes(differences: list[float]) -> Json:
    """One gain and one loss are added, after Bonett and Price, so that scenarios that all agree leave some doubt."""
    if len(differences) < FEWEST:
        return _difference(differences, None)
    padded = [*differences, 1, -1]
    reach = _t(len(differences)) * pstdev(padded) / sqrt(len(padded))
    return _difference(differences, (max(mean(padded) - reach, -1), min(mean(padded) + reach, 1)))


def _costs(differences: list[float]) -> Json:
    if len(differences) < FEWEST:
        return _difference(differences, None)
    reach = _t(len(differences)) * stdev(differences) / sqrt(len(differences))
    return _difference(differences, (mean(differences) - reach, mean(differences) + reach))


def _difference(differences: list[float], bounds: tuple[float, float] | None) -> Json:
    interval = [round(bound, 6) for bound in bounds] if bounds else None
    low, high = interval or (0, 0)
    verdict = "higher" if low > 0 else "lower" if high < 0 else "cannot tell"
    return {
        "difference": round(mean(differences), 6) if differences else None,
        "interval": interval,
        "verdict": verdict,
    }


def _t(count: int) -> float:
    """Student's quantile for a 95% interval, within 0.01 from six values on."""
    return Z + 2.4 / (count - 1) + 3.3 / (count - 1) ** 2


def _cost(rows: Sequence[Json], scenario: str) -> float:
    return float(mean(row["cost_usd"] for row in scored(rows) if row["scenario"] == scenario))
