"""The test command's own verdict: a coverage threshold, or a step after the runner, that held must still hold."""

from pawl.proof.candidate import Candidate
from pawl.proof.results import Results, overlap, split_id
from pawl.proof.runners.complaints import worsened


def new_objection(candidate: Candidate) -> str:
    """What the command has against the work, if that is the work's doing."""
    before, after = candidate.before.suite, candidate.after.suite
    for folder, objection in after.objections.items():
        if folder not in before.objections or _only_the_evidence_was_to_blame(candidate, folder):
            return objection
        if worse := worsened(before.complaints[folder], after.complaints[folder], candidate.changes):
            return "\n".join(["The test command failed before, but this is worse:", *worse[:20]])
    return ""


def _only_the_evidence_was_to_blame(candidate: Candidate, folder: str) -> bool:
    """Red tests lower the coverage, and may not compile. That excuse ends with the last of them."""
    if _red_files(candidate.after.suite, candidate.runner.unproven):
        return False
    before, repo, tree = candidate.before.suite, candidate.repo, candidate.base
    if not (files := _red_files(before, candidate.bench.runner().unproven)):
        return False
    passing = {split_id(test)[0] for test in candidate.before.passed}
    for path in files:
        # A file that holds older tests too goes back to what it was before its last change.
        last_change = repo.git("log", "-1", "--no-show-signature", "--format=%H", candidate.base, "--", path)
        earlier = repo.resolve(f"{last_change}^") if path in passing else ""
        tree = repo.with_paths(tree, repo.tree(earlier), [path])
    without = candidate.run_suite(tree).suite
    return not without.problem and folder not in without.objections


def _red_files(results: Results, evidence: list[str]) -> set[str]:
    return {split_id(test)[0] for test in results.failures if any(overlap(test, item) for item in evidence)}
