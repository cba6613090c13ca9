"""The stage that keeps a change to the tests from hiding a regression: it runs them as they were, on the new code."""

from collections.abc import Mapping, Sequence

from pawl.core.hooks import Deny, Flag, Found, Verdict
from pawl.core.text import some
from pawl.proof.candidate import Candidate
from pawl.proof.edits import edits
from pawl.proof.lost import lost_tests, may_remove_test
from pawl.proof.protection import FROZEN, is_of_tests, is_test_setup, may_rewrite_tests, opened_by
from pawl.proof.results import covers, split_id
from pawl.proof.sections import has_test_section, tests_changed
from pawl.proof.suite import is_test_file
from pawl.workspace import globs


def old_tests(candidate: Candidate) -> Deny | list[Verdict] | None:
    """Files that the feature's `may_change` or `replaces` names are the user's own decision, and are left out."""
    may_rewrite = may_rewrite_tests(candidate.settings)
    if candidate.attended and not may_rewrite:  # the protection stage has flagged a person's changes
        return None
    opened, asked_for = opened_by(candidate.feature), candidate.runner.paths(candidate.feature)
    changes = {p: how for p, how in candidate.changes.items() if not globs.matches(opened, p) and p not in asked_for}
    setup = [path for path in changes if may_rewrite and _changes_setup(candidate, path)]
    changes = {path: how for path, how in changes.items() if not is_test_setup(path)}
    edited = [
        *_edits(candidate, changes, with_rust=may_rewrite),
        *(f"{path}: its test settings changed" for path in setup),
    ]
    if edited and not may_rewrite:
        return Deny(f"Put the existing tests back: {FROZEN}.\n{some(edited, 5, '; ')}")

    failures = _run_as_they_were(candidate, changes, setup)
    if closed := [id for id in failures if not may_remove_test(candidate, id)]:
        flaky = candidate.unreliable(closed)
        if broken := [id for id in closed if id not in flaky]:
            why = "The user wrote that evidence." if may_rewrite else f"It has to pass as it was: {FROZEN}."
            return Deny(f"Without the lines that were added, this breaks {some(broken)}. {why}\n{failures[broken[0]]}")
    old_failures = {id: text for id, text in failures.items() if id not in closed}

    failing = [f"{id}, as it was, fails on the new code" for id in old_failures]
    test_changes = [*failing, *edited, *_unexplained(candidate, edited)]
    if not test_changes:
        return None
    files = [path for path in candidate.changes if any(line.startswith(path) for line in test_changes)]
    where = f", in {some(files, 5)}" if files else ""
    as_they_were = f"As they were, these fail on the new code: {some(old_failures, 5)}." if failing else ""
    flag = Flag("tests_changed", f"Existing tests were changed{where}. {as_they_were}".strip())
    return [Found(test_changes=test_changes, old_failures=old_failures), flag]


def _changes_setup(candidate: Candidate, path: str) -> bool:
    if candidate.feature.traits.sets_up:
        return False
    if not has_test_section(path) or path.endswith(".rs"):
        return is_test_setup(path)
    old, new = (candidate.repo.text(tree, path) for tree in (candidate.base, candidate.tree))
    return tests_changed(path, old, new)


def _edits(candidate: Candidate, changes: Mapping[str, str], with_rust: bool) -> list[str]:
    """Rust keeps tests in its sources, where protection has looked at them already unless they are open."""
    repo = candidate.repo
    paths = [p for p in changes if is_of_tests(p) or (with_rust and p.endswith(".rs"))]
    if all(changes[path] == "A" for path in paths):
        paths = []
    old, new = ({path: repo.text(tree, path) for path in paths} for tree in (candidate.base, candidate.tree))
    binary = [path for path in paths if "\0" in old[path]]
    texts = {path: text for path, text in old.items() if path not in binary}
    return [
        *edits(texts, new),
        *(f"{path} was {'removed' if changes[path] == 'D' else 'changed'}" for path in binary),
    ]


def _unexplained(candidate: Candidate, edited: Sequence[str]) -> list[str]:
    """Tests that went with no edit to show for it, such as doctests, or cases that come from a table in the code."""
    removed = lost_tests(candidate, candidate.after).removed
    return [f"{id} no longer runs" for id in removed if not any(line.startswith(split_id(id)[0]) for line in edited)]


def _run_as_they_were(candidate: Candidate, changes: Mapping[str, str], setup: Sequence[str]) -> dict[str, str]:
    """The output of each test that passed, and fails on the new code once the changes to the tests are undone."""
    touched = [*setup, *(path for path, how in changes.items() if how != "A" and is_of_tests(path))]
    if not touched or not candidate.before.passed:
        return {}
    # New test files go too, or a test that has moved would be declared twice.
    added = [path for path, how in changes.items() if how == "A" and is_test_file(path)]
    tree = candidate.repo.with_paths(candidate.tree, candidate.base, [*touched, *added])
    passed = candidate.before.passed
    files = {split_id(id)[0] for id in passed if id in candidate.before.suite.outcomes}
    only = touched if files.issuperset(touched) else None  # any test may use a helper, a fixture or a setting
    results = candidate.run_tests(tree, only) if only else candidate.run_suite(tree).suite
    ran = {split_id(id)[0] for id in results.outcomes}
    unrun = [file for file in sorted(only or files) if is_test_file(file) and file not in ran]
    why = results.problem or next(iter(results.failures.values()), "It did not run.")
    if unrun and setup:  # the old settings may not suit a new runner, and the old tests must run all the same
        return dict.fromkeys(setup, why) | _run_as_they_were(candidate, changes, ())
    failures = {id: text for id, text in results.failures.items() if id in passed or id in files}
    failures |= dict.fromkeys(unrun, why)
    return {id: text for id, text in failures.items() if not any(covers(old, id) for old in candidate.feature.replaces)}
