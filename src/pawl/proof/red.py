"""The stages for tests that a model has written. They are about to be frozen, so all that is wrong shows here."""

from collections.abc import Sequence

from pawl.core.hooks import Deny
from pawl.core.text import clip
from pawl.proof.candidate import Candidate
from pawl.proof.protection import FeatureProtection
from pawl.proof.results import Results, overlap, split_id
from pawl.proof.suite import is_test_file


def only_additions(frozen: FeatureProtection, candidate: Candidate) -> Deny | None:
    """A file that was opened for a new test may hold older ones, which must stand."""
    repo = candidate.checkout.repo
    for path in frozen.violations(candidate.tree):
        lines = iter(repo.content(candidate.tree, path).splitlines())
        if not all(line in lines for line in repo.content(candidate.base, path).splitlines()):
            return Deny(f"You may only add lines to {path}. Put back those that you changed or removed.")
    return None


def why_not_red(tests: Sequence[str], results: Results, candidate: Candidate) -> Deny | None:
    """Each of the model's own `tests` must have run and failed."""
    if results.problem:
        return Deny(results.problem)
    changes = candidate.changes
    for test in tests:
        if not any(overlap(split_id(test)[0], path) for path in changes):
            return Deny(f"{test} is not a test that you wrote. Name your own, in files that git does not ignore.")
        if not any(overlap(test, failed) for failed in results.failures):
            why = results.unmet([test]).get(test, f"{test} already passes, so it cannot show that the feature works.")
            return Deny(f"{why}\nEach piece of evidence must run, and fail for want of the feature.")
        if skipped := [id for id, outcome in results.outcomes.items() if outcome == "skipped" and overlap(test, id)]:
            return Deny(f"{skipped[0]} is skipped, so it could never count as passing. Remove the skip.")
    return None


def tidy_tests(candidate: Candidate) -> Deny | None:
    """Pass on, once, what `check` or the pre-commit hook says of the test files. It may only be the missing feature."""
    if candidate.rejections.get("tidy_tests"):
        return None
    candidate.show()
    proof = candidate.proof
    with proof.shell() as shell:
        complaints = list(proof.check(shell).values())
    candidate.show()
    complaints.append(candidate.checkout.try_pre_commit())
    files = [path for path in candidate.changes if is_test_file(path)]
    if found := next((text for text in complaints if any(path in text for path in files)), None):
        advice = "Mend what concerns the tests themselves. If it is only that the feature is missing, finish again."
        return Deny(
            f"The project's own checks name your tests, which no later session may edit. {advice}\n{clip(found, 4000)}"
        )
    return None
