"""Features that a teammate has finished. Nothing here fetches: the remote is taken as it was last seen."""

from contextlib import suppress

from pawl.core.errors import PawlError
from pawl.features.current import list_at
from pawl.features.feature_list import FeatureList
from pawl.features.merge import is_finished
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
                is_new = is_finished(each, theirs.find(each.id)) and not is_finished(each, common.find(each.id))
                if is_new and each.status != "done":
                    found.setdefault(each.id, branch)
    return found
