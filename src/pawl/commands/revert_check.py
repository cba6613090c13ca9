"""Which done features a revert would break."""

from typing import NamedTuple

from pawl.commands.verify import find_failures
from pawl.features.current import with_list
from pawl.features.feature_list import FeatureList
from pawl.workspace.checkouts import Checkouts


class Failing(NamedTuple):
    """The ids of done features whose evidence fails after the revert."""

    broken: list[str]  # it passed before
    already: list[str]


def check_revert(checkouts: Checkouts, name: str, listed: FeatureList, id: str, before: str, after: str) -> Failing:
    """`after` is the commit `before` with the feature `id` reverted."""
    if not any(each.status == "done" and each.id != id for each in listed.features):
        return Failing([], [])
    (reopened := listed.copy()).update(id, status="pending")
    failing = _failing(checkouts, name, reopened, after)
    already = _failing(checkouts, name, listed, before) if failing else []
    return Failing([each for each in failing if each not in already], [each for each in failing if each in already])


def _failing(checkouts: Checkouts, name: str, listed: FeatureList, commit: str) -> list[str]:
    repo = checkouts.user
    with checkouts.lease(repo.store(with_list(repo, repo.tree(commit), name, listed), commit, "")) as checkout:
        return [each.id for each in find_failures(checkout.root, checkout.settings)[0] if each.result == "fails"]
