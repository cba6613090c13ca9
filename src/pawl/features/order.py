"""The order of work: by dependency, then priority, then place in the list."""

import heapq
import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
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
    graph = _graph(features)
    ready: list[tuple[bool, float, int]] = []
    result = []
    while graph.is_active():
        while nodes := graph.get_ready():
            for node in nodes:
                if isinstance(node, str):
                    heapq.heappush(ready, keys[node])
                else:
                    graph.done(node)
        result.append(features[heapq.heappop(ready)[-1]])
        graph.done(result[-1].id)
    return result


def _graph(features: Sequence[Feature]) -> TopologicalSorter[str | int]:
    """Features with the same dependencies share one numbered node, or two phases would be joined each to each."""
    shared: dict[tuple[str, ...], int] = {}
    nodes = {each.id: shared.setdefault(each.depends_on, len(shared)) for each in features}
    graph = TopologicalSorter[str | int]({id: [node] for id, node in nodes.items()})
    for ids, node in shared.items():
        graph.add(node, *ids)
    try:
        graph.prepare()
    except CycleError:
        TopologicalSorter({each.id: each.depends_on for each in features}).prepare()  # raises it in terms of ids
    return graph
