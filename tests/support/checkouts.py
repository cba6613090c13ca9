"""A checkout of a repository, without a run."""

from contextlib import contextmanager

from pawl.kit.settings import load_settings
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.places import builtin_kit


@contextmanager
def leased(root, mode, **sandbox):
    settings = load_settings([builtin_kit() / "agent.yaml"], {"sandbox": {"mode": mode, **sandbox}})
    with Checkouts(Repo(root), settings) as checkouts, checkouts.lease(Repo(root).resolve("HEAD")) as checkout:
        yield checkout
