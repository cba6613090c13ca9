"""The stages for tests that a model has written. No later session may edit them, so they are checked now."""

from dataclasses import replace
from pathlib import Path

from pawl.core.hooks import Deny, Found
from pawl.core.text import clip
from pawl.proof.candidate import Candidate
from pawl.proof.findings import only_misses_names
from pawl.proof.lost import family
from pawl.proof.reasons import faults_the_files
from pawl.proof.results import Results, covers, overlap, split_id
from pawl.proof.runners.go_source import declared
from pawl.proof.suite import is_test_file


def seen_red(candidate: Candidate) -> Deny | Found:
    """The tests that have turned red join the candidate's evidence. Each that the list asked for must be one."""
    feature, proof, (named, unwritten, earlier) = candidate.feature, candidate.runner, candidate.new_tests
    own = [test for test in dict.fromkeys([*named, *earlier]) if test not in feature.evidence]
    results = candidate.run_tests(candidate.tree, [*own, *proof.tests(feature)])
    if results.problem:
        return Deny(results.problem)
    evidence = []
    for test in [test for test in own if _is_changed(test, candidate) and not _has_no_test(candidate.root / test)]:
        if isinstance(red := _turned_red(test, results, candidate), Deny):
            return red
        evidence += red
    for test in unwritten:
        if why := _why_not_red(test, results, candidate):
            return Deny(why)
    if own and not evidence and not unwritten:
        return Deny(_why_not_red(own[0], results, candidate) or f"What fails in {own[0]} failed before you came.")
    feature = replace(feature, evidence=tuple(dict.fromkeys([*evidence, *feature.evidence])))
    return Found(features=[feature], red=dict(list(results.unmet(proof.tests(feature)).items())[:1]))


def _is_changed(test: str, candidate: Candidate) -> bool:
    return any(overlap(split_id(test)[0], path) for path in candidate.changes)


def _has_no_test(path: Path) -> bool:
    """A Go file of benchmarks or helpers fails to compile beside the tests, but no report will ever name it."""
    return path.name.endswith("_test.go") and not declared(path)


def _why_not_red(test: str, results: Results, candidate: Candidate) -> str | None:
    if not _is_changed(test, candidate):
        return f"{test} is not a test that you wrote. Name your own, in files that git does not ignore."
    if not any(overlap(test, failed) for failed in results.failures):
        why = results.unmet([test]).get(test, f"{test} already passes, so it cannot show that the feature works.")
        return f"{why}\nThe evidence must run, and fail for want of the feature."
    if skipped := [id for id, outcome in results.outcomes.items() if outcome == "skipped" and overlap(test, id)]:
        return f"{skipped[0]} is skipped, so it could never count as passing. Remove the skip."
    return None


def _turned_red(test: str, results: Results, candidate: Candidate) -> list[str] | Deny:
    """A file that the project had holds other tests too, which take time and may never pass. So these go by id."""
    before = {id: outcome for id, outcome in candidate.before.outcomes.items() if covers(test, id)}
    if test in before and split_id(test)[1]:
        before.pop(test)
    stuck = [id for id, outcome in before.items() if outcome == "failed" and results.outcomes.get(id) != "passed"]
    stuck += [id for id, outcome in (before | results.outcomes).items() if outcome == "skipped" and covers(test, id)]

    def can_pass(item: str) -> bool:
        return not any(covers(item, id) for id in stuck)

    failed = [id for id in results.failures if overlap(test, id) and id not in stuck]
    if failed and not stuck and not before:
        return [test]
    ids = [family(id) if can_pass(family(id)) else id for id in failed]
    ids = list(dict.fromkeys(test if covers(id, test) else id for id in ids))
    if failed and not any(map(can_pass, ids)):
        return Deny(f"{test} holds {stuck[0]}, which does not pass as it is. Name your own tests by id.")
    return list(filter(can_pass, ids))


def tidy_tests(candidate: Candidate) -> Deny | None:
    """Pass on, once, what `check` or the pre-commit hook says of the test files, unless it is that they fail."""
    if candidate.rejections.get("tidy_tests"):
        return None
    files = [path for path in candidate.changes if is_test_file(path)]
    complaints = [text for text in candidate.failed_checks(candidate.tree) if not only_misses_names(text, files)]
    candidate.bench.touched()
    if refused := candidate.checkout.try_pre_commit(candidate.base, candidate.tree):
        complaints.append(refused.output)
    if not complaints:
        return None
    failures = candidate.run_tests(candidate.tree, candidate.runner.tests(candidate.feature)).failures
    if found := next((text for text in complaints if faults_the_files(text, files, failures)), None):
        advice = "Mend what concerns the tests themselves. If it is only that the feature is missing, finish again."
        return Deny(
            f"The project's own checks name your tests, which no later session may edit. {advice}\n{clip(found, 4000)}"
        )
    return None
