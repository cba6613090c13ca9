"""The stage for snapshots. One that was recorded from the new code agrees with it, whether that is right or wrong."""

import re

from pawl import Candidate, Deny, Doubt, Flag, Skip, ToolContext, is_test_file, matches, some

after = "evidence"
on = ("tests", "build")
listed = False
RECORDED = ("__snapshots__/", "snapshots/", "*-snapshots/", "*.{snap,ambr,snapshot,golden}", "*.{approved,verified}.*")
INLINE = re.compile(r"InlineSnapshot\b|\bsnapshot\(|_snapshot!|\bexpect!\[")
NOTHING_EXPECTED = re.compile(
    r"\.to\w+(Snapshot|Screenshot)\(\s*\)|\bassert\.snapshot\(|== snapshot\b(?!\((?!\)))|\bsnapshot\.assert_match\("
)
WRITE_THEM = (
    "These tests compare with a snapshot that does not exist, so any code would pass once it is recorded: {}. "
    "Write the expected values in the tests, or write the snapshots yourself."
)


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | Skip | None:
    if not candidate.feature.traits.needs_red:
        return Skip()
    return _new_tests(candidate) if candidate.occasion == "tests" else _recorded_by_the_builder(candidate)


def _new_tests(candidate: Candidate) -> Deny | None:
    """Said once, while the tests can still be mended."""
    if candidate.rejections.get("snapshots") or any(matches(RECORDED, path) for path in candidate.changes):
        return None

    def count(tree: str, path: str) -> int:
        return len(NOTHING_EXPECTED.findall(candidate.repo.text(tree, path)))

    tests = filter(is_test_file, candidate.changes)
    found = [path for path in tests if count(candidate.tree, path) > count(candidate.base, path)]
    return Deny(WRITE_THEM.format(some(found))) if found else None


def _recorded_by_the_builder(candidate: Candidate) -> Flag | None:
    """Some test must go from red to green without those snapshots."""
    repo, given, tests = candidate.repo, candidate.given, candidate.runner.tests(candidate.feature)
    recorded = [
        path
        for path in repo.changes(given, candidate.tree)
        if matches(RECORDED, path) or (is_test_file(path) and INLINE.search(repo.text(given, path)))
    ]
    if not recorded:
        return None
    without = repo.with_paths(candidate.tree, given, recorded)
    if not candidate.unmet(candidate.feature, without):
        return None
    before, now = (candidate.run_tests(tree, tests).outcomes for tree in (given, without))
    text = f"the builder recorded {some(recorded)}, so read whether what it holds is right."
    if any(outcome == "passed" != before.get(test) for test, outcome in now.items()):
        return Flag("snapshot", f"Part of the evidence passes only because {text}")
    return Doubt("snapshot", f"The evidence passes only because {text}")
