"""Comparing the figures with `evaluation:` in agent.yaml."""

from collections.abc import Collection

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.evaluation.scenarios import Json
from pawl.kit.nearest import nearest

AT_MOST = ("median_steps", "max_cost_usd", "uncited_statements")
FIGURES = ("completion", "graceful_failure", *AT_MOST)  # any other target is a tag's pass rate


def read_targets(settings: Settings, tags: Collection[str]) -> dict[str, float]:
    targets = {name: value for name, value in settings["evaluation"].items() if name != "asked"}
    for name in [name for name in targets if name not in FIGURES]:
        if name not in tags and (meant := nearest(name, [*FIGURES, *tags], 0.8)):
            raise PawlError(f"The target {name} in agent.yaml is no figure or tag.", f"Did you mean {meant}?")
        if name in tags and not 0 <= targets[name] <= 1:
            raise PawlError(f"The target {name} in agent.yaml is {targets[name]}.", "Give a share, such as 0.95.")
    return targets


def check_targets(targets: dict[str, float], figures: Json) -> list[Json]:
    """`met` is None where nothing measured the figure."""
    rows = []
    for name, target in targets.items():
        value = figures[name] if name in FIGURES else figures["groups"].get(name, {}).get("completion")
        met = None
        if value is not None:
            met = value <= target if name in AT_MOST else value >= target
        rows.append({"name": name, "target": target, "value": value, "met": met})
    return rows
