"""The stage that runs the tests nearest to a change, so that the builder need not wait for a slow suite to fail."""

from collections import Counter
from pathlib import PurePosixPath

from pawl import Candidate, Deny, Results, Skip, ToolContext, covers, is_of_tests, is_source, regression, split_id

from ._importers import importers, module_name

after = "stubs"
on = ("build",)
listed = False
SLOW_SUITE = 20  # seconds
SHARE_OF_TIME = 0.1  # of a run of the suite; then it is stopped
SHARE_OF_TESTS = 0.07  # less, since the runner takes time to start
MOST_CONFIRMED = 5  # failures


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Skip | None:
    """Whatever is in doubt is left to the whole suite."""
    suite = candidate.before.suite
    if suite.seconds < SLOW_SUITE or suite.by_exit_code or not (files := _nearest(candidate)):
        return Skip()
    with candidate.shell() as shell:
        results = candidate.runner.within(SHARE_OF_TIME * suite.seconds).run(shell, files)
    if results.problem:
        return Skip()
    replaced = candidate.feature.replaces
    guards = sorted(test for test in candidate.before.passed if not any(covers(old, test) for old in replaced))
    if not (suspects := [test for test in guards if _failure(results, test) is not None][:MOST_CONFIRMED]):
        return None
    # A test may fail only now and then, or only when it is run without the others.
    old, new = (candidate.run_tests(tree, suspects) for tree in (candidate.repo.tree(candidate.base), candidate.tree))
    broken = [test for test in suspects if old.outcomes.get(test) == "passed" and _failure(new, test) is not None]
    if not broken or candidate.unreliable(broken):
        return Skip()
    return regression(candidate, broken, _failure(new, broken[0]) or "")


def _nearest(candidate: Candidate) -> list[str]:
    """As many test files as fit: the changed ones, those named after changed code, and then those that import it."""
    sizes = Counter(split_id(test)[0] for test in candidate.before.suite.outcomes)
    changes = candidate.changes
    sources = [path for path in changes if is_source(path) and not is_of_tests(path)]
    names = [name for path in sources for name in (module_name(path), PurePosixPath(path).stem) if name]
    importing = {file for path in sources for file in importers(candidate.repo, candidate.tree, path)}

    def is_namesake(file: str) -> bool:
        return any(name.lower() in PurePosixPath(file).name.lower() for name in names)

    near = [file for file in sizes if file in changes or is_namesake(file) or file in importing]
    room, chosen = SHARE_OF_TESTS * sizes.total(), []
    for file in sorted(near, key=lambda file: (file not in changes, not is_namesake(file), sizes[file], file)):
        if sizes[file] <= room:
            room -= sizes[file]
            chosen.append(file)
    return chosen


def _failure(results: Results, test: str) -> str | None:
    """The output of the test, or of its file if that did not load."""
    return results.failures.get(test, results.failures.get(split_id(test)[0]))
