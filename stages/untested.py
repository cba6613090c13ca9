"""The model may find that no test could show a feature. Where it has changed code, a person should agree."""

from pawl import Candidate, Flag, ToolContext, is_of_tests, is_source, is_test_setup, some

after = "still_red"
listed = False


def prove(ctx: ToolContext, candidate: Candidate) -> Flag | None:
    entry = next(each for each in candidate.listed if each.id == candidate.feature.id)
    code = [path for path in candidate.changes if is_source(path) and not (is_of_tests(path) or is_test_setup(path))]
    if entry.kind == candidate.feature.kind or not code:
        return None
    return Flag("untested", f"The model saw no test that could fail first, and changed {some(code, 5)}.")
