"""Which features a command is about."""

from collections.abc import Collection, Sequence

from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList


def asked_for(features: FeatureList, only: Sequence[str] = ()) -> list[Feature]:
    """In the order of work: the features with these ids, or all that are not skipped."""
    return [each for each in features.in_order() if (each.id in only if only else each.status != "skipped")]


def todo(features: FeatureList, only: Sequence[str] = ()) -> list[Feature]:
    """Those that are open. Naming a blocked feature tries it again."""
    for feature in [each for each in map(features.get, only) if each.status != "done"]:
        if waits := [id for id in waits_for(features, feature) if id not in only]:
            problem = f"{feature.id} depends on {waits[0]}, which is not done."
            raise PawlError(problem, f"Add `--feature {waits[0]}`, or run the whole list.")
    return [each for each in asked_for(features, only) if each.status != "done" and (only or each.status != "blocked")]


def waits_for(features: FeatureList, feature: Feature) -> list[str]:
    return [id for id in feature.depends_on if features.get(id).status != "done"]


def with_dependencies(features: FeatureList, ids: Collection[str]) -> list[Feature]:
    """In the order of work: those of these ids that the list has, and all that they depend on."""
    wanted = set(ids)
    for feature in reversed(features.in_order()):
        if feature.id in wanted:
            wanted.update(feature.depends_on)
    return [each for each in features.in_order() if each.id in wanted]
