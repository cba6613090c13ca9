"""The stages that make a proof: protection, evidence, checks, regressions and held-out tests."""

from collections.abc import Iterator
from dataclasses import replace

from pawl.core.hooks import Deny, Flag, Found, Note, Skip, Verdict
from pawl.core.outline import is_source
from pawl.core.text import clip, some
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate
from pawl.proof.evidence import Survey
from pawl.proof.lost import lost_tests
from pawl.proof.protection import FROZEN, may_rewrite_tests
from pawl.proof.results import split_id
from pawl.proof.runners.complaints import complaints_in, worsened
from pawl.proof.stage import NOT_PROVEN
from pawl.proof.verdict import new_objection
from pawl.workspace.checkout import SetUpFailed
from pawl.workspace.leaks import leaks
from pawl.workspace.worktree import SAVED_WORK


def protected_files(candidate: Candidate) -> Flag | list[Verdict] | None:
    """Whatever route a change took, the shell or the model's own commit, it shows against the starting tree."""
    if not (protection := candidate.protection):
        return None
    found = protection.violations(candidate.tree)
    ignore_files = [path for path in candidate.changes if path.endswith(".gitignore")]
    if ignore_files and (exposed := candidate.checkout.exposed()):
        found |= dict.fromkeys(ignore_files, f"it must go on ignoring the user's {exposed[0]}")
    if not found:
        return None
    named = some((f"{path} ({reason})" for path, reason in found.items()), 5, "; ")
    if candidate.attended:
        return Flag("protected", f"The work changes protected files: {named}")
    tree = candidate.repo.with_paths(candidate.tree, protection.base, found)
    return [Found(tree=tree), Flag("protected", f"Changes to protected files were undone: {named}")]


def some_change(candidate: Candidate) -> Deny | None:
    changed = [path for path in candidate.changes if not path.startswith(".pawl/memory/")]
    if not changed and not candidate.feature.traits.needs_evidence and not candidate.attended:
        return Deny("Nothing has changed yet. Make the change, or give up and say why.")
    return None


def added_lines(candidate: Candidate) -> Deny | None:
    """No secret, and no conflict marker that a merge left."""
    repo, markers = candidate.repo, ("-r", "--name-only", "--text", f"-G^>>>>>>> .*\\({SAVED_WORK}")
    for path in map(repo.relative, repo.top.paths("diff-tree", *markers, candidate.base, candidate.tree)):
        if "<<<<<<< HEAD" in repo.text(candidate.tree, path):
            return Deny(f"{path} still has conflict markers. Resolve them.")
    for leak in leaks(candidate.checkout.user, candidate.base, candidate.tree):
        return Deny(f"{leak.path} adds a secret ({leak.names}). Read it from the environment instead.")
    return None


def installed(candidate: Candidate) -> Deny | Note | None:
    """The tests run with the packages that the work's manifests list, as they were installed."""
    reset = candidate.checkout.reset_large_folders()
    try:
        if not candidate.checkout.is_set_up(candidate.tree):
            candidate.checkout.set_up(candidate.base, candidate.tree)
    except SetUpFailed as error:
        return Deny(NOT_PROVEN + not_installed(error))
    return Note(f"Reset for the proof: {some(reset)}. No commit would hold a change there.") if reset else None


def compiles(candidate: Candidate) -> Deny | Flag | None:
    """A build that failed before may fail for another feature's red test, but the work may add no error."""
    checkout, base, changes = candidate.checkout, candidate.base, candidate.changes
    candidate.set_up(candidate.tree)
    if not (failure := checkout.build_failure(candidate.tree)) or not any(map(checkout.compiler.reads, changes)):
        return None
    candidate.bench.touched()
    before = checkout.try_build(base)
    candidate.set_up(candidate.tree)
    if not before or worsened(complaints_in(before, ""), complaints_in(failure, ""), changes):
        return Deny(f"{NOT_PROVEN}The build fails. {failure}")
    return Flag("stale_build", f"The build fails, as it did before. Tests may have run old code. {clip(failure, 500)}")


def not_installed(error: SetUpFailed) -> str:
    advice = "add_dependency changes versions and the lock file together."
    return f"The changed manifests cannot be installed. {error.problem}\n{advice}"


def evidence(candidate: Candidate) -> Deny | Skip | None:
    """It comes before the whole suite because it is quick, and fails most often."""
    feature, tree = candidate.feature, candidate.tree
    if not (feature.traits.needs_evidence or feature.evidence or feature.check):
        return Skip()
    # The evidence may import another test file, so it runs without what the builder added to those.
    if candidate.protection and feature.traits.needs_red and not candidate.attended:
        tree = candidate.protection.without_additions(tree)
    unmet = candidate.unmet(feature, tree)
    return Deny(NOT_PROVEN + next(iter(unmet.values()))) if unmet else None


def check(candidate: Candidate) -> Deny | Skip | None:
    """All are run, so that one reply can mend everything."""
    if not candidate.runner.checks:
        return Skip()
    failures = candidate.failed_checks(candidate.tree)
    return Deny(NOT_PROVEN + clip("\n\n".join(failures), 12_000)) if failures else None


def regressions(candidate: Candidate) -> list[Verdict]:
    """The whole suite, once. If the candidate passes, that run is the next feature's baseline."""
    after, known, changes = candidate.after, candidate.before.outcomes, candidate.changes
    if after.problem:
        return [Deny(f"{NOT_PROVEN}The whole suite gave no result. {after.problem}")]
    unmet = [why for each in candidate.features for why in candidate.unmet(each, candidate.tree, after).values()]
    new = [test for test in candidate.runner.unexpected(after) if test not in known and split_id(test)[0] in changes]
    if failed := [*unmet, *(f"{test} failed:\n{after.failures[test]}" for test in new)]:
        return [Deny(f"{NOT_PROVEN}In the whole suite, {failed[0]}")]
    verdicts: list[Verdict] = list(_blame(candidate, after)) if known else [Skip()]
    if any(isinstance(verdict, Deny) for verdict in verdicts):
        return verdicts
    if objection := new_objection(candidate):
        return [Deny(NOT_PROVEN + objection)]
    Baseline(candidate.checkout, candidate.runner, candidate.tree).keep(after)
    return verdicts


def held_out(candidate: Candidate) -> list[Verdict]:
    """It follows the evidence, so that a builder learns of held-out tests only when the visible ones pass."""
    verdicts: list[Verdict] = [] if any(tests.files for tests in candidate.held_out) else [Skip()]
    standing_tests = []
    for tests in candidate.held_out:
        if tests.is_missing and any(map(is_source, candidate.changes)):
            verdicts.append(Flag("held_out", "The session that was to write held-out tests wrote none."))
        failures = tests.run(candidate.checkout)
        dropped = [*tests.dropped, *(tests.referee(tests, failures) if failures else ())]
        if standing := [each.test for each in failures if each.test not in dropped]:
            return [Deny(candidate.bench.kit.prompt("held_out_failed", requirements=tests.requirements(standing)))]
        if dropped:
            text = f"The reviewer dropped held-out tests as wrong:\n{tests.requirements(dropped)}"
            verdicts.append(Flag("held_out", text))
        standing_tests.append(replace(tests, dropped=dropped))
    return [*verdicts, Found(held_out=standing_tests)]


def _blame(candidate: Candidate, after: Survey) -> Iterator[Verdict]:
    """What used to pass and now does not is the candidate's doing, unless it is unreliable on the old tree too."""
    if not (lost := lost_tests(candidate, after).broken):
        return
    if excused := candidate.unreliable(lost):
        yield Flag("flaky", f"Not counted, as they fail without this feature too: {some(sorted(excused))}")
    if broken := [id for id in lost if id not in excused]:
        detail = after.failures.get(broken[0]) or after.failures.get(split_id(broken[0])[0]) or "It no longer runs."
        yield regression(candidate, broken, detail)


def regression(candidate: Candidate, broken: list[str], output: str) -> Deny:
    """The rejection of work that breaks these tests, with the first one's output."""
    return Deny(f"The evidence passes, but this breaks {some(broken)}.\n{output}\n{_if_meant(candidate)}")


def _if_meant(candidate: Candidate) -> str:
    if candidate.attended:
        return "If that is meant, change the test, or list it under `replaces`."
    if not may_rewrite_tests(candidate.settings):
        return f"If the description itself rules that test out, give up and say so: {FROZEN}."
    how = "dispute it" if candidate.feature.traits.needs_red else "update it"
    return f"If the description itself rules that test out, {how}. Otherwise mend the code."
