"""The order of work: by dependency, then priority, then place in the list."""

import heapq
import re
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

from pawl.features.feature import Feature

UNRANKED = 1e9  # after every number, and before "low"
RANKS = {"critical": 0, "urgent": 0, "highest": 0, "high": 1, "must": 1, "medium": 2, "normal": 2, "should": 2}
RANKS_BELOW = {"low": 1, "could": 1, "lowest": 2}


def rank(priority: Any) -> float:
    """Lower goes first. Takes 1, "1", "P1" or "high"."""
    word = str(priority).strip().lower()
    if re.fullmatch(r"p?-?[0-9]+(\.[0-9]+)?", word):
        return float(word.removeprefix("p"))
    return RANKS.get(word, UNRANKED + RANKS_BELOW.get(word, 0))


def ordered(features: Sequence[Feature], ranks: Sequence[float]) -> list[Feature]:
    """Raises `graphlib.CycleError`. What is done comes first, so that its priority holds nothing back."""
    keys = {each.id: (each.status != "done", ranks[index], index) for index, each in enumerate(features)}
    graph = TopologicalSorter({each.id: each.depends_on for each in features})
    graph.prepare()
    ready: list[tuple[bool, float, int]] = []
    result = []
    while graph.is_active():
        for id in graph.get_ready():
            heapq.heappush(ready, keys[id])
        result.append(features[heapq.heappop(ready)[-1]])
        graph.done(result[-1].id)
    return result
