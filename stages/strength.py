"""Mutation testing of a change: break its lines, one at a time, and see whether the evidence notices."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from pawl import (
    CHECK,
    Candidate,
    Flag,
    Found,
    Results,
    Shell,
    Skip,
    ToolContext,
    Verdict,
    covers,
    is_of_tests,
    is_test_setup,
    overlap,
    some,
    split_id,
)

from . import _syntax as syntax
from ._mutations import Mutation, mutations, spread, written

after = "untested"
SECONDS = 120  # for the whole stage
BREAKS = 8  # twice as many are prepared, since some will not compile
WEAK_BELOW = 0.2  # the share caught
FEWEST_BREAKS = 3  # when time runs out, fewer breaks than this say too little to call the evidence weak
NOT_THE_PRODUCT = re.compile(r"(^|/)(_?examples?|docs?|bench(es|marks?)?|vendor|\.[^/]+)/|\.(d\.ts|min\.js|pb\.go)$")
# A check has only its output to tell that the code never ran.
BUILD_ERROR = re.compile(
    r"could not compile|\.go:\d+:\d+: |\berror TS\d+|\b(Syntax|Import)Error\b|error: .*\[[a-z-]+]$", re.M
)


@dataclass
class Tally:
    caught: list[Mutation] = field(default_factory=list)
    missed: list[Mutation] = field(default_factory=list)
    out_of_time: bool = False
    only_reads: bool = False  # all of the evidence failed with every break switched off

    @property
    def tried(self) -> int:
        return len(self.caught) + len(self.missed)

    @property
    def is_weak(self) -> bool:
        is_enough = self.tried >= FEWEST_BREAKS or not self.out_of_time
        return self.only_reads or (is_enough and len(self.caught) < WEAK_BELOW * self.tried)

    def __str__(self) -> str:
        if self.only_reads:
            return "no breaks caught, as the evidence fails when only the code's text changes"
        if not self.tried:
            return "not measured, " + ("as time ran out" if self.out_of_time else "as no break could be run")
        return f"{len(self.caught)} of {self.tried} breaks caught" + (", then time ran out" if self.out_of_time else "")


def prove(ctx: ToolContext, candidate: Candidate) -> list[Verdict]:
    feature = candidate.feature
    if not (ctx.settings["strength"] and feature.traits.needs_red and candidate.runner.is_runnable(feature)):
        return [Skip()]
    if not (chosen := spread(list(_possible(candidate)))[: 2 * BREAKS]):
        return [Found(strength="not measured, as no changed line can be broken"), Skip()]
    with candidate.shell() as shell:  # one for all the runs, so that compilers rebuild only what changed
        tally = _measure(candidate, shell, chosen)
    found = Found(strength=str(tally))
    if tally.out_of_time and not tally.is_weak:
        return [found, Flag("out_of_time", f"Strength: {tally}. Name fewer or quicker tests as evidence.")]
    if not tally.is_weak:
        return [found] if tally.tried else [found, Skip()]
    if not tally.caught and any(candidate.checkout.compiler.reads(mutation.path) for mutation in chosen):
        return [Found(strength="not measured, as the evidence may run compiled code"), Skip()]
    if tally.only_reads:
        lines = dict.fromkeys(f"{mutation.path}:{mutation.line}" for mutation in sorted(chosen))
        return [found, Flag("weak_tests", f"Weak evidence: {tally}. Untested: {some(lines)}")]
    missed = some(map(str, sorted(tally.missed)), BREAKS, "; ")
    return [found, Flag("weak_tests", f"Weak evidence: {tally}. It missed {missed}")]


def _possible(candidate: Candidate) -> Iterator[Mutation]:
    for path, lines in syntax.added_lines(candidate.repo, candidate.base, candidate.tree).items():
        if not (is_of_tests(path) or is_test_setup(path) or NOT_THE_PRODUCT.search(path)):
            yield from mutations(path, candidate.repo.content(candidate.tree, path), lines)


def _measure(candidate: Candidate, shell: Shell, chosen: Sequence[Mutation]) -> Tally:
    """The first run has every break switched off. What fails even then is reading the source, and is not counted."""
    started = time.monotonic()
    deadline = started + SECONDS
    evidence = _evidence(candidate)
    _write(candidate, shell, chosen, None)
    control = _run(candidate, shell, evidence, SECONDS)
    limit = 2 * (time.monotonic() - started) + 5  # a run that takes longer is taken for an endless loop
    passing = {item for item, outcome in control.outcomes.items() if outcome == "passed"}
    evidence = [test for item in evidence for test in _added_to(candidate, item, passing) or [item]]
    passing = {item for item in passing if any(overlap(item, own) for own in evidence)}
    if control.timed_out:
        return Tally(out_of_time=True)
    if not passing:
        return Tally(only_reads=_failed_running(control, control.failures))
    tally = Tally()
    for mutation in chosen:
        if tally.tried == BREAKS:
            break
        _write(candidate, shell, chosen, mutation)
        left = deadline - time.monotonic()
        results = _run(candidate, shell, evidence, min(limit, left)) if left > 0 else Results(timed_out=True)
        if results.timed_out and left < limit:
            tally.out_of_time = True
            break
        if results.timed_out or _failed_running(results, passing):
            tally.caught.append(mutation)
        elif all(results.outcomes.get(item) == "passed" for item in passing):
            tally.missed.append(mutation)
    return tally


def _evidence(candidate: Candidate) -> list[str]:
    feature = candidate.feature
    return [*candidate.runner.tests(feature), *([CHECK + feature.check] if feature.check else [])]


def _added_to(candidate: Candidate, item: str, passing: set[str]) -> list[str]:
    """The new tests in a file that had others. Such a file is evidence as a whole when it could not load while red."""
    old = {test for test in candidate.before.passed if covers(item, test)}
    is_extended = old and candidate.changes.get(item) == "M"
    return sorted(test for test in passing - old if covers(item, test)) if is_extended else []


def _write(candidate: Candidate, shell: Shell, chosen: Sequence[Mutation], on: Mutation | None) -> None:
    """No work is being tracked during a proof, so after a kill these files are overwritten and never saved."""
    repo = candidate.repo
    shell.stop()  # a server that the last run left would still have the old code
    candidate.reset()  # which also removes the last run's bytecode, and whatever it wrote
    candidate.bench.touched()
    for path in {mutation.path for mutation in chosen}:
        own = [mutation for mutation in chosen if mutation.path == path]
        (candidate.root / path).write_bytes(written(repo.content(candidate.tree, path), own, on))


def _run(candidate: Candidate, shell: Shell, evidence: list[str], limit: float) -> Results:
    started = time.monotonic()
    results = candidate.runner.within(limit).run_items(shell, evidence)
    if any(item.startswith(CHECK) for item in results.failures):  # a check that timed out is reported as failed
        results.timed_out |= time.monotonic() - started >= limit
    return results


def _failed_running(results: Results, items: Collection[str]) -> bool:
    """Whether one of these failed, other than by not compiling or loading. That is reported against a whole file."""
    return any(
        not BUILD_ERROR.search(output) if item.startswith(CHECK) else bool(split_id(item)[1])
        for item, output in results.failures.items()
        if item in items
    )
