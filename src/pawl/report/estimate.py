"""What the open features may cost, going by those that earlier runs took to their end."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pawl.commands.stage_costs import SIZES
from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal, journal_paths
from pawl.report.costs import Charge, charges
from pawl.report.words import count, dollars

ENOUGH = 50  # features; no older run is read once there are this many
NONE = "No estimate of the bill: no earlier run here has paid for a feature to its end. Scripted runs do not count."


class Sample(NamedTuple):
    """One feature in one run, failed attempts included."""

    run: str
    models: set[str]
    charges: list[Charge]


def estimate(state: Path, features: int) -> dict[str, Any] | None:
    samples: list[Sample] = []
    for path in journal_paths(state):
        with suppress(PawlError):  # a damaged journal only makes the sample smaller
            samples += _samples(Journal(path))
        if len(samples) >= ENOUGH:
            break
    if not samples:
        return None
    by_role: dict[str, Decimal] = defaultdict(Decimal)
    for sample in samples:
        for charge in sample.charges:
            by_role[charge.role] += charge.cost * features / len(samples)
    each = [sum(charge.cost for charge in sample.charges) for sample in samples]
    return {
        "usd": round(float(sum(by_role.values())), 4),
        "usd_by_session": {role: round(float(cost), 4) for role, cost in by_role.items()},
        "cheapest_feature_usd": float(min(each)),
        "dearest_feature_usd": float(max(each)),
        "features": len(samples),
        "runs": len({sample.run for sample in samples}),
        "models": sorted({model for sample in samples for model in sample.models}),
    }


def estimate_lines(found: dict[str, Any] | None, models: list[str], ceiling: float) -> Iterator[str]:
    """`models` are those that the coming run may use."""
    if not found:
        yield NONE
        return
    parts = ", ".join(f"{role} {dollars(cost)}" for role, cost in found["usd_by_session"].items())
    yield f"The bill may be about {dollars(found['usd'])}: {parts}."
    sample = f"{count(found['features'], 'feature')} in {count(found['runs'], 'earlier run')}"
    spread = dict.fromkeys(dollars(found[f"{end}_feature_usd"]) for end in ("cheapest", "dearest"))
    yield f"That goes by {sample} of {', '.join(found['models'])}, at {' to '.join(spread)} a feature."
    if unseen := [model for model in models if model not in found["models"]]:
        yield f"It leaves out what {', '.join(unseen)} would change, which those runs did not use."
    if found["usd"] > ceiling:
        yield f"The ceiling of {dollars(ceiling)} would stop the run first."


def stage_lines(assumed: Mapping[str, float | None], features: int, earlier: dict[str, Any] | None) -> Iterator[str]:
    """`earlier` is the estimate from earlier runs, if there is one."""
    if not assumed:
        yield "The proof's stages add nothing to the bill, since `review` and `held_out` are off."
    for key, each in assumed.items():
        size = SIZES[key]
        if earlier and (measured := earlier["usd_by_session"].get(size.role)):
            yield f"`{key}` accounts for about {dollars(measured)} of that."
        elif each is None:
            yield f"`{key}` runs the engine's command at least once more for each feature."
        else:
            basis = f"{size.steps} steps, {size.context:,} tokens of context and {size.output:,} of output"
            cost = f"{dollars(each * features)}, at {dollars(each)} a feature"
            yield f"`{key}` may add about {cost}. That assumes {basis}."


def _samples(journal: Journal) -> list[Sample]:
    run = journal.last(e.RunStarted)
    if not run or any(reply.scripted for reply in journal.all(e.ModelReplied)):
        return []
    ended = {end.feature for end in journal.all(e.FeatureEnded)}
    paid: dict[str, list[Charge]] = defaultdict(list)
    for charge in charges(journal):
        if charge.cost and charge.feature in ended:
            paid[charge.feature].append(charge)
    return [
        Sample(journal.id, {charge.attempt.model if charge.attempt else run.model for charge in own}, own)
        for own in paid.values()
    ]
