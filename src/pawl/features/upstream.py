"""Features that a teammate has finished. Nothing here fetches: the remote is taken as it was last seen."""

from contextlib import suppress

from pawl.core.errors import PawlError
from pawl.features.current import list_at
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.workspace.git import Repo

BASES = ("@{upstream}", "origin/HEAD", "origin/main", "origin/master")


def finished_upstream(repo: Repo, name: str, features: FeatureList) -> dict[str, str]:
    """By id, the branch that has finished each open feature in commits that the user's branch lacks."""
    found: dict[str, str] = {}
    for base in BASES if repo.git("remote") else ():
        if not (fork := repo.git("merge-base", "HEAD", base, check=False)) or fork == repo.resolve(base):
            continue
        with suppress(PawlError):  # a list that is broken there says nothing
            theirs, common = list_at(repo, name, base), list_at(repo, name, fork)
            branch = repo.git("rev-parse", "--abbrev-ref", base)
            for each in features.features:
                if each.status != "done" and finishes(theirs, each) and not finishes(common, each):
                    found.setdefault(each.id, branch)
    return found


def finishes(listed: FeatureList, feature: Feature) -> bool:
    """Whether `listed` has the feature done, with all its words. Answers and rejections are among those."""
    theirs = listed.find(feature.id)
    if not theirs or theirs.status != "done":
        return False
    return set(feature.description.split("\n\n")) <= set(theirs.description.split("\n\n"))
