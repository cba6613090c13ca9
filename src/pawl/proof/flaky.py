"""The stage that looks again at the evidence on the old tree. Evidence that passes there, even once, was not red."""

import re
import time

from pawl.core.hooks import Flag, Found, Verdict
from pawl.core.text import some
from pawl.proof.candidate import Candidate
from pawl.proof.evidence import PATH
from pawl.proof.results import split_id

RERUNS_IN_DOUBT = 5
SECONDS = 60  # no run starts after this, since a test of an endless loop fails only at `test_timeout`
CHANCE = re.compile(r"\b(random|RANDOM|urandom|rand|shuffle|sleep|threading|setTimeout|[nN]ow\(|time\.time\()")
# Failures for want of the code, which no other run could turn into a pass.
MISSING_CODE = re.compile(
    r"^(E +)?(NotImplementedError|ImportError|ModuleNotFoundError)\b|module '[\w.]+' has no attribute"
    r"|Cannot find module|does not provide an export|\.go:\d+:\d+: undefined: |^error\[E\d+\]|not yet implemented",
    re.MULTILINE,
)


def still_red(candidate: Candidate) -> list[Verdict] | None:
    """It runs after the evidence has passed, and so also catches a test that time or outside state has turned green."""
    red = [item for item in candidate.red if not item.startswith(PATH)]
    if not candidate.feature.traits.needs_red or not red or not candidate.protection:
        return None
    if not (reruns := _reruns(candidate)) or _fails_each_time(candidate, candidate.protection.base, reruns):
        return None
    flag = Flag("flaky", f"The evidence also passes without this work, so it proves nothing: {some(red)}")
    return [Found(red={}), flag]


def _reruns(candidate: Candidate) -> int:
    """A flaky test gets through by being tried until it passes, so an earlier rejection is a reason for doubt."""
    repo, feature = candidate.repo, candidate.feature
    files = {split_id(test)[0] for test in candidate.runner.tests(feature)}
    texts = [feature.check or "", *(repo.text(candidate.tree, path) for path in files)]
    by_chance = any(map(CHANCE.search, texts))
    if any(map(MISSING_CODE.search, candidate.red.values())):
        return 1 if by_chance else 0
    if by_chance:
        return RERUNS_IN_DOUBT
    was_retried = candidate.rejections.get("evidence") or candidate.rejections.get("regressions")
    return 2 if was_retried else 1


def _fails_each_time(candidate: Candidate, old_tree: str, reruns: int) -> bool:
    """One piece of evidence that always fails is enough."""
    deadline = time.monotonic() + SECONDS
    failures: list[set[str]] = []
    for _ in range(reruns):
        unmet = candidate.unmet(candidate.feature, old_tree, again=True)
        failures.append({item for item in unmet if not item.startswith(PATH)})
        if not set.intersection(*failures) or time.monotonic() >= deadline:
            break
    return bool(set.intersection(*failures))
