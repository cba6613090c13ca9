"""Which model, at which effort, makes each attempt at a feature."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.session.runtime import Runtime

# Other models may answer a request that has an effort with an error.
TAKES_EFFORT = re.compile(r"claude-[a-z]+-(4-[6-9]|[5-9])\b|\bgpt-[5-9]")


class Rung(NamedTuple):
    number: int  # from 1; 0 where there is no ladder
    model: str
    effort: str | None


def rungs(runtime: Runtime, feature: Feature) -> list[Rung]:
    """Lowest first. The feature's model and effort come before the rung's, and `--model` before both."""
    if "model" in runtime.kit.overrides:
        return [_rung(runtime, 0, {"effort": feature.effort})]
    own = {"model": feature.model, "effort": feature.effort}
    ladder = enumerate(runtime.kit.settings["ladder"] or [], 1)
    return [_rung(runtime, number, own, written) for number, written in ladder] or [_rung(runtime, 0, own)]


def _rung(runtime: Runtime, number: int, *layers: Mapping[str, Any]) -> Rung:
    """The first layer to name a key decides it. An effort that is written beside its model is always sent."""
    providers = runtime.providers
    default = {"model": providers.main.name, "effort": runtime.kit.settings["effort"]}
    model_layer = next((each for each in layers if each.get("model")), default)
    effort_layer = next((each for each in layers if each.get("effort")), default)
    model = providers.named(model_layer["model"]).name
    is_sent = effort_layer is model_layer or TAKES_EFFORT.search(model)
    return Rung(number, model, effort_layer["effort"] if is_sent else None)


def rung_after(runtime: Runtime, feature: Feature, failures: int) -> Rung:
    """The top rung makes any further attempts."""
    ladder = rungs(runtime, feature)
    return ladder[min(failures, len(ladder) - 1)]


def check_rungs(runtime: Runtime, todo: Sequence[Feature], keys: bool = True) -> None:
    """Refuse now a model that would otherwise stop the run only when some attempt reaches it."""
    settings, providers = runtime.kit.settings, runtime.providers
    checked = {providers.main.name}
    for feature in [Feature(""), *todo]:
        for rung in rungs(runtime, feature):
            if rung.model in checked:
                continue
            checked.add(rung.model)
            provider = providers.named(rung.model)
            where = f"The feature {feature.id}" if feature.model else f"Rung {rung.number} of the ladder"
            try:
                if provider.local and settings.engine.is_claude_code:
                    raise PawlError("Claude Code cannot use Pawl's local model.", "Name a Claude model.")
                if settings.engine.is_pawls or settings.engine.is_claude_code:
                    _ = provider.price
                if settings.engine.is_pawls and keys:
                    provider.check_key()
            except PawlError as error:
                raise PawlError(f"{where} names {rung.model}. {error.problem}", error.fix) from None


def ladder_warnings(runtime: Runtime) -> list[str]:
    """What agent.yaml says that will have no effect."""
    settings, climbed = runtime.kit.settings, rungs(runtime, Feature(""))
    if not climbed[0].number:
        return []
    ladder, most, warnings = settings["ladder"], settings.rails.max_attempts, []
    if len(ladder) > most:
        warnings.append(f"The ladder has {len(ladder)} rungs, but `max_attempts` is {most}. Raise it to use them all.")
    if settings["effort"] and all(written.get("effort") for written in ladder):
        warnings.append("Each rung of the ladder has its own effort, so `effort` applies to no feature.")
    pairs = zip(ladder, climbed, strict=True)
    if model := next((rung.model for written, rung in pairs if written.get("effort") and not rung.effort), None):
        warnings.append(f"{model} is not known to take an effort, so it gets none. To send one, name it in the rung.")
    return warnings
