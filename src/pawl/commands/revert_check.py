"""Which done features a revert would break."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pawl.commands.verify import find_failures
from pawl.core.settings import Settings
from pawl.features.current import with_list
from pawl.features.feature_list import FeatureList
from pawl.workspace.checkouts import Checkouts, checkouts_folder, remove_checkouts
from pawl.workspace.git import Repo


class Failing(NamedTuple):
    """The ids of done features whose evidence fails after the revert."""

    broken: list[str]  # it passed before
    already: list[str]


@contextmanager
def spare_checkouts(repo: Repo, settings: Settings) -> Iterator[Checkouts]:
    """A run may be using the usual ones. The caller holds the work branch's lock."""
    usual = checkouts_folder(repo)
    folder = usual.with_name(f"{usual.name}-revert")
    try:
        with Checkouts(repo, settings, folder) as checkouts:
            yield checkouts
    finally:
        remove_checkouts(repo, folder)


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
