"""What the user's commit hooks may refuse: neither a test for being red, nor work that is not the cause."""

import re
from collections.abc import Collection

from pawl.core.errors import PawlError
from pawl.core.text import clip
from pawl.features.current import list_at
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.reasons import faults_the_files, repeats_a_failure
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.runner.messages import last_message
from pawl.workspace.checkout import MESSAGE_HOOKS, Checkout, CommitRefused
from pawl.workspace.git import Repo
from pawl.workspace.shell import Completed

CANNOT_START = (126, 127)  # a shell's exit codes
SOME_TRAILERS = "Feature: example\nProof: proven"
MEND = "Mend that. Commit hooks run in Pawl's checkout and sandbox, so init.sh must install what they need."


def through_hooks(checkout: Checkout, parent: str, tree: str, message: str) -> tuple[str, str]:
    """The tree and the message as the hooks leave them. Hooks that refuse are asked again without the red tests."""
    try:
        return checkout.through_hooks(parent, tree, message)
    except CommitRefused as refusal:
        if not (red := _to_hide(_red_tests(checkout, parent, tree, tree), refusal.problem)):
            raise
    hooked, message = checkout.through_hooks(*_without(checkout.repo, parent, tree, red), message)
    return checkout.repo.with_paths(hooked, tree, red), message


def check_hooks(checkout: Checkout, commit: str) -> None:
    """Raise a PawlError if the hooks would refuse any work on `commit`."""
    check_pre_commit(checkout, commit, commit)
    _check_message(checkout, commit, SOME_TRAILERS)


def check_refusal(checkout: Checkout, parent: str, work: str, no_work: str, message: str, refusal: str) -> None:
    """Raise a PawlError if no model could mend the refusal of the tree `work`. `no_work` has only its list."""
    if (done := checkout.try_pre_commit(parent, work)) and done.code in CANNOT_START:
        raise _fault("The pre-commit hook cannot start a program", done, MEND)
    if done:
        check_pre_commit(checkout, parent, no_work, refusal)
    _check_message(checkout, parent, message.rpartition("\n\n")[2])


def check_pre_commit(checkout: Checkout, parent: str, tree: str, refusal: str = "") -> None:
    """Raise a PawlError if it refuses `tree`, which holds no work. `refusal` is what it said of some work."""
    if not (first := checkout.try_pre_commit(parent, tree)):
        return
    failures = _red_tests(checkout, parent, tree, parent)
    older = checkout.repo.resolve(f"{parent}^")
    if red := _to_hide(failures, first.output):
        parent, tree = _without(checkout.repo, parent, tree, red)
    if not (done := checkout.try_pre_commit(parent, tree) if red else first):
        return
    if checkout.branch and not checkout.try_pre_commit(parent, tree, on_branch=False):
        fix = "Work on a branch of your own: `git switch -c NAME`."
        raise _fault(f"The pre-commit hook allows no commit on {checkout.branch}", done, fix)
    if repeats_a_failure(first.output, failures) and _words(done.output) not in _words(refusal):
        return  # it runs the suite, and may only miss the hidden tests
    if not older or checkout.try_pre_commit(older, tree):  # else it wants some change, such as a line in a changelog
        raise _fault("The pre-commit hook refuses even a commit that holds no work", done, MEND)


def _check_message(checkout: Checkout, parent: str, trailers: str) -> None:
    """A model writes the subject and the body, so the user's last ones stand in for those."""
    if not checkout.user.has_hook(*MESSAGE_HOOKS):
        return
    text, own_trailers = last_message(checkout.repo, parent)
    done, _ = checkout.try_message(parent, f"{text}\n\n{trailers}")
    if done.code in CANNOT_START:
        raise _fault("A hook for commit messages cannot start a program", done, MEND)
    if done.code and not checkout.try_message(parent, f"{text}\n\n{own_trailers}")[0].code:
        fix = "Let it accept them. If it wants a trailer such as Signed-off-by, add that in a prepare-commit-msg hook."
        raise _fault("The commit-msg hook refuses your last message once it has Pawl's trailers", done, fix)


def _red_tests(checkout: Checkout, head: str, tree: str, listed_in: str) -> dict[str, str]:
    """The failures in `tree` of the features that are open in the list of the tree `listed_in`."""
    listed = list_at(checkout.repo, checkout.settings["feature_list"], listed_in)
    checkout.reset_to(head, tree)
    runner = EvidenceRunner(checkout.root, checkout.settings, listed.features)
    if not (tests := [test for test in runner.unproven if (checkout.root / split_id(test)[0]).exists()]):
        return {}
    with runner.shell() as shell:
        return runner.run(shell, tests).failures


def _to_hide(failures: dict[str, str], output: str) -> list[str]:
    files = sorted({path for path, _ in map(split_id, failures) if is_test_file(path)})
    return [] if faults_the_files(output, files, failures) else files


def _without(repo: Repo, parent: str, tree: str, paths: Collection[str]) -> tuple[str, str]:
    """The same change, in a history that lacks these paths."""
    before, after = (repo.with_paths(each, repo.tree(""), paths) for each in (parent, tree))
    return repo.store(before, parent, "Leave out the tests of open features"), after


def _words(output: str) -> str:
    return re.sub(r"[\d\s]+", "", output)  # without timings


def _fault(problem: str, done: Completed, fix: str) -> PawlError:
    return PawlError(f"{problem}:\n{clip(done.output.strip(), 3000) or f'It exited with {done.code}.'}", fix)
