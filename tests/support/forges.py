"""The fixture `hosted`: an empty repository on a real Gitea, and one on a stand-in for GitHub.

The fixture plays the people: `maintainer`, who owns the repository, and `stranger`, who may only read it. Pawl's own
account is `pawl`, a writer. `.forge` is a client with that account's token.
"""

import functools
from contextlib import ExitStack

import pytest
from forges_gitea import OnGitea, gitea_server
from forges_github import github_stand_in

from pawl.forge.connect import address_of
from pawl.forge.gitea import Gitea
from pawl.forge.github import GitHub


@functools.cache
def shared_gitea(config):
    """One server for each test process."""
    stack = ExitStack()
    config.add_cleanup(stack.close)
    return stack.enter_context(gitea_server())


def client(place, token=None, url=None):
    (own,) = place.env.values()
    return {"gitea": Gitea, "github": GitHub}[place.kind](address_of(url or place.url, place.settings), token or own)


@pytest.fixture(params=[pytest.param(kind, marks=pytest.mark.slow) for kind in ("gitea", "github")])
def hosted(request, tmp_path_factory):
    """For one kind alone: `@pytest.mark.parametrize("hosted", ["github"], indirect=True)`."""
    with ExitStack() as stack:
        if request.param == "gitea":
            place = OnGitea(shared_gitea(request.config))
        else:
            place = stack.enter_context(github_stand_in(tmp_path_factory.mktemp("stand-in")))
        place.forge = client(place)
        stack.callback(place.forge.http.client.close)
        yield place
