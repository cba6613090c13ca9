"""Which functions a feature is likeliest to change, by the words that they share with its description and tests."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from statistics import fmean
from typing import NamedTuple

from pawl.core.outline import Definition

WORD = re.compile(r"[A-Za-z_]\w{2,}")
PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")  # of a name in camel or snake case
CODE_WORD = re.compile(r"`([\w.]+)|(\w+)\(|(\w*(?:[a-z][A-Z]|_)\w*)")  # quoted, called, or in camel or snake case

# Set with bench/excerpts.py.
AS_CODE = 3.0  # the weight of a word that the description writes as code, against 1 for its others
FAVOURED = 1.5  # the factor for a function in a file that the feature points to
NEAR_BEST, MOST_FUNCTIONS = 0.6, 4  # a function is kept if it has this share of the best score
K1, B = 1.2, 0.75  # BM25's usual constants


class Function(NamedTuple):
    path: str
    definition: Definition
    text: str

    @property
    def name(self) -> str:
        """A constructor goes by its class's name."""
        *outer, own = self.definition.names
        return outer[-1] if outer and own in ("__init__", "constructor") else own


def weigh(description: str, tests: str, other_tests: Sequence[str]) -> dict[str, float]:
    """A word of the feature's tests counts for less the more of the other tests use it, as their set-up does."""
    usual = Counter(term for text in other_tests for term in _terms(text))
    weights = {term: 1 / math.sqrt(1 + usual[term]) for term in _terms(tests)}
    as_code = WORD.findall(" ".join(map("".join, CODE_WORD.findall(description))).lower())
    title = _terms(description.partition("\n")[0])
    for term in _terms(description):
        weights[term] = weights.get(term, 0) + (AS_CODE if term in as_code else 1) + (term in title)
    return weights


def likeliest(functions: Sequence[Function], weights: Mapping[str, float], favoured: Collection[str]) -> list[Function]:
    """The best first. A function's text is scored by BM25, and the words of its name count once more."""
    texts = [_terms(each.text) for each in functions]
    homes = Counter(term for text in texts for term in text if term in weights)
    if not homes:
        return []
    worth = {term: weights[term] * math.log(1 + len(functions) / count) for term, count in homes.items()}
    usual_length = fmean(text.total() for text in texts)

    def score(function: Function, text: Counter[str]) -> float:
        damping = K1 * (1 - B + B * text.total() / usual_length)
        in_text = sum(worth[term] * count / (count + damping) for term, count in text.items() if term in worth)
        in_name = fmean([worth.get(term, 0) for term in _terms(function.name)] or [0])
        is_favoured = function.path in favoured or PurePosixPath(function.path).stem.lower() in weights
        return (in_text + in_name) * (FAVOURED if is_favoured else 1)

    ranked = sorted(zip(map(score, functions, texts), functions, strict=True), key=lambda pair: -pair[0])
    return [function for points, function in ranked[:MOST_FUNCTIONS] if points >= NEAR_BEST * ranked[0][0]]


def _terms(text: str) -> Counter[str]:
    """Each word and its parts, in lower case."""
    words = WORD.findall(text)
    parts = PART.findall(" ".join(word for word in words if not PART.fullmatch(word)))
    return Counter(map(str.lower, [*words, *parts]))
