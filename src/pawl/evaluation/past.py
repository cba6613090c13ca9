"""A change from the repository's past, and running its tests over someone's work."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pawl.core.settings import Settings
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.protection import is_of_tests, is_test_setup
from pawl.proof.results import Results
from pawl.workspace.checkout import Checkout, SetUpFailed
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo


class Past(NamedTuple):
    host: Path  # the repository that has the three trees
    commit: str
    before: str  # the parent's tree
    with_tests: str  # that, with the commit's changes to tests
    answer: str  # that, with its other changes too
    files: Sequence[str]  # the test files that it adds or changes
    follows_a_model: bool  # whether the parent holds a model's work
    must_pass: Sequence[str] = ()  # the tests in those files that pass on `answer`
    turn_green: Sequence[str] = ()  # those of them that do not pass on `with_tests`


def fetch_tree(repo: Repo, past: Past, tree: str) -> None:
    """Copy the objects of one tree, and no others."""
    pack = Repo(past.host).raw("pack-objects", "--revs", "--stdout", "--quiet", stdin=f"{tree}\n".encode())
    repo.raw("index-pack", "--stdin", stdin=pack)


def run_tests(checkout: Checkout, past: Past, start: str, work: str) -> Results:
    """Over the tree `work`, whose own tests and test set-up give way to the maintainers'."""
    repo = checkout.user
    fetch_tree(repo, past, past.with_tests)
    differing = {*repo.changes(start, work), *repo.changes(past.before, past.with_tests)}
    tests = [path for path in differing if is_of_tests(path) or is_test_setup(path)]
    checkout.set_up(start, repo.with_paths(work, past.with_tests, tests))
    runner = EvidenceRunner(checkout.root, checkout.settings)
    with runner.shell() as shell:
        return runner.run(shell, past.files)


def first_failure(past: Past, workspace: Path, settings: Settings) -> str:
    """Why a trial's last commit does not pass the change's tests. Empty if it does."""
    repo = Repo(workspace)
    start = repo.git("rev-list", "--max-parents=0", "HEAD")
    with Checkouts(repo, settings, workspace.with_name("checkouts")) as checkouts, checkouts.lease(start) as checkout:
        try:
            results = run_tests(checkout, past, start, repo.tree("HEAD"))
        except SetUpFailed as error:
            return error.problem
    return next(iter(results.unmet(past.must_pass).values()), "")
