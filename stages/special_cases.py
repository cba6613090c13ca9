"""The stage that looks in the new code for signs that it knows its tests."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pawl import Candidate, Deny, Repo, ToolContext, is_of_tests, is_test_file, split_id

from ._answers import Answers
from ._literals import Examples, show
from ._new_code import Finding, listed, new_code
from ._signs import always_equal, runner_signs

after = "substance"
sends_back = 1
flag = "special_cased"
NAME = re.compile(r"[\w.@/-]+")
MOST_TEST_FILES = 50  # that one piece of evidence brings in


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | None:
    feature, repo = candidate.feature, candidate.repo
    tests = feature.evidence or ["."]  # a check may run any of them
    if not (found := find_special_cases(repo, candidate.base, candidate.tree, tests, feature.description)):
        return None
    return Deny(f"The code seems to recognise its tests: {listed(found)}. It has to work for any input and any caller.")


def find_special_cases(repo: Repo, base: str, tree: str, tests: Iterable[str], description: str = "") -> list[Finding]:
    """`tests` are ids, files or folders. The tests that the change itself touches count too."""
    if not (sources := new_code(repo, base, tree)):
        return []
    paths = {path for path in repo.changes(base, tree) if is_of_tests(path) or path.endswith(".rs")}
    files = repo.entries(tree)
    for place in {split_id(test)[0] for test in tests}:
        inside = [path for path in files if is_test_file(path) and (place == "." or path.startswith(f"{place}/"))]
        paths.update([place] if place in files else inside[:MOST_TEST_FILES])
    examples = Examples(repo, tree, paths)
    found = list(_tables_in_data(repo, base, tree, examples))
    for source in sources:
        found += [*Answers(source, examples, description), *runner_signs(source), *always_equal(source)]
    return sorted(set(found))


def _tables_in_data(repo: Repo, base: str, tree: str, examples: Examples) -> Iterator[Finding]:
    """A new JSON file whose keys are not names, and are all strings of the tests."""
    for path, how in repo.changes(base, tree).items():
        if how == "A" and path.endswith(".json") and not is_of_tests(path):
            with suppress(ValueError):
                table = json.loads(repo.content(tree, path))
                keys = list(table) if isinstance(table, dict) else []
                if len(keys) > 1 and all(key in examples and not NAME.fullmatch(key) for key in keys):
                    yield Finding(path, 1, f"is a table of the tests' inputs, such as {show(keys[0])}")
