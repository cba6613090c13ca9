"""The stage for test helpers that lie outside the test folders, and for the scripts that a check's script calls.

The code under test may be reached in just the same ways, so no change is refused for its path. A file that looks like
a helper is put back as it was, and the proof must not depend on the difference.
"""

import posixpath
import re
from collections.abc import Sequence

from pawl import (
    ASSERTION,
    Candidate,
    Deny,
    Flag,
    Reach,
    Repo,
    ToolContext,
    clip,
    is_of_tests,
    is_test_setup,
    matches,
    opened_by,
    reach_of,
    some,
    split_id,
)

from ._importers import importers, module_name
from ._syntax import language

after = "old_tests"
FOR_TESTS = re.compile(r"(?<![a-z])(test|testing|spec)[_-]?(util|helper|support|lib|kit|tool|common)", re.IGNORECASE)
HELPER_NAME = re.compile(
    r"(?<![a-z])(test(ing)?|helper|fixture|fake|mock|factor(y|ie)|assert(ion)?|matcher|expected|golden)s?(?![a-z])"
)
CHECK_NAME = re.compile(r"(?<![a-z])(test|check|lint|verify|assert|expect|compare|smoke|ci|e2e)s?(?![a-z])")
CODE_NAME = re.compile(r"`[^`]+`|[\w-]+(?:[./][\w-]+)+|[\w-]+ (?:module|package|script|command)")  # in a description
TEST_LIBRARY = re.compile(
    r"""^\s*(import|from) (pytest|unittest|hypothesis)\b|^(import)?\s*"(testing|github.com/stretchr/testify.*)"$"""
    r"""|(from |require\()['"](vitest|chai|node:test|@jest/globals|@testing-library/.*|@playwright/test)['"]""",
    re.MULTILINE,
)


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | None:
    feature, repo, proof = candidate.feature, candidate.repo, candidate.runner
    if feature.traits.sets_up:
        return None
    opened, base = opened_by(feature), candidate.given
    changed = [path for path, how in repo.changes(base, candidate.tree).items() if how == "M"]
    changed = [path for path in changed if not matches(opened, path) and path not in proof.paths(feature)]
    subjects = CODE_NAME.findall(feature.description)
    subjects += [posixpath.basename(split_id(test)[0]) for test in proof.tests(feature)]
    if not (helpers := find_helpers(repo, base, changed, reach_of(proof), subjects)):
        return None
    weakened = [path for path in helpers if _assertions(repo, candidate.tree, path) < _assertions(repo, base, path)]
    if not (failure := _fails_with(candidate, repo.with_paths(candidate.tree, base, helpers))):
        return Flag("tests_changed", f"Test helpers lost assertions: {some(weakened)}") if weakened else None
    if any(map(FOR_TESTS.search, weakened)) and not (candidate.attended or candidate.rejections.get("helpers")):
        return Deny(f"Put back the assertions in {some(weakened)}, and mend the code. With them, {clip(failure, 4000)}")
    return Flag("tests_changed", f"The proof fails with the old version of what its tests rely on: {some(helpers)}")


def find_helpers(repo: Repo, base: str, changed: Sequence[str], reach: Reach, subjects: Sequence[str]) -> list[str]:
    """Those of `changed` that seem to serve the tests. One that `subjects` name is the feature's own code."""

    def is_tests(path: str) -> bool:
        return is_of_tests(path) or is_test_setup(path) or path in reach.files or bool(FOR_TESTS.search(path))

    def is_helper(path: str) -> bool:
        name = re.escape(module_name(path))
        if any(re.search(rf"(?<![a-z]){name}(?![a-z])", subject, re.IGNORECASE) for subject in subjects if name):
            return False
        if path in reach.called:
            return _serves_a_check(path, reach.called[path])
        if not language(path):
            return False
        is_marked = bool(FOR_TESTS.search(path) or HELPER_NAME.search(module_name(path)))
        is_marked = is_marked or bool(TEST_LIBRARY.search(repo.text(base, path)))
        if not is_marked and not _assertions(repo, base, path):
            return False
        users = importers(repo, base, path)
        if not users or not all(in_tests or is_tests(user) for user, in_tests in users.items()):
            return False
        # Code under test may assert too, but its tests do not leave all the asserting to it.
        return is_marked or any(not _assertions(repo, base, user) for user in users)

    return [path for path in changed if not (is_of_tests(path) or is_test_setup(path)) and is_helper(path)]


def _serves_a_check(path: str, caller: str) -> bool:
    """A check also calls the program that it checks, which is seldom named like a check or kept beside one."""
    folder = posixpath.dirname(path)
    is_beside = folder == posixpath.dirname(caller) and folder not in ("", "bin", "src")
    return is_beside or bool(CHECK_NAME.search(path) or HELPER_NAME.search(path) or FOR_TESTS.search(path))


def _fails_with(candidate: Candidate, tree: str) -> str:
    """The first thing that passes on the candidate and fails on `tree`."""
    survey = candidate.run_suite(tree)
    failures = [f"{id} failed:\n{text}" for id, text in survey.failures.items() if id in candidate.after.passed]
    failures = failures or list(candidate.unmet(candidate.feature, tree, survey).values())
    return next(iter(failures or candidate.failed_checks(tree)), "")


def _assertions(repo: Repo, tree: str, path: str) -> int:
    lines = repo.text(tree, path).splitlines()
    return sum(bool(ASSERTION.search(line)) or "AssertionError" in line for line in lines)
