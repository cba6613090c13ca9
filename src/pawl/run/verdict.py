"""What rejects finished work, be it a session's claim or `pawl prove`."""

from collections.abc import Iterable, Sequence

from pawl.core.errors import ToolError
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.proof import Proof, Survey
from pawl.features.results import covers, overlap, split_id


def require_green(proof: Proof, feature: Feature, preface: str = "") -> Survey:
    """The evidence first, because it is quick and fails most often; the whole suite last."""
    with proof.shell() as shell:
        if unmet := proof.unmet(shell, feature) or proof.check(shell):
            raise ToolError(preface + next(iter(unmet.values())))
        after = proof.survey(shell)
    if after.problem:
        raise ToolError(f"The evidence passes, but the whole suite gave no result. {after.problem}")
    own = [test for test in after.failures if any(overlap(item, test) for item in proof.tests(feature))]
    refuse_failures(own, after, preface)
    return after


def refuse_failures(tests: Sequence[str], after: Survey, preface: str = "") -> None:
    if tests:
        raise ToolError(f"{preface}In the whole suite, {tests[0]} failed:\n{after.failures[tests[0]]}")


def not_replaced(tests: Iterable[str], feature: Feature) -> list[str]:
    return sorted(id for id in tests if not any(covers(test, id) for test in feature.replaces))


def refuse_regressions(broken: Sequence[str], after: Survey, if_gone: str = "") -> None:
    if broken:
        detail = after.failures.get(broken[0]) or after.failures.get(split_id(broken[0])[0])
        names = clip(", ".join(broken), 600)
        raise ToolError(f"The evidence passes, but this breaks {names}.\n{detail or f'It no longer runs.{if_gone}'}")
