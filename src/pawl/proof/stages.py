"""The proof, as a list of stages. Each passes a candidate, flags it, or rejects it with a Deny."""

from collections.abc import Iterator, Mapping

from pawl.core.hooks import Context, Deny, Flag, Hook, Note, Skip, Verdict
from pawl.core.text import some
from pawl.kit.hooks import fire
from pawl.kit.load import Kit
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.evidence import Survey
from pawl.proof.flaky import still_red
from pawl.proof.helpers import old_helpers
from pawl.proof.litter import scratch_files, suite_litter
from pawl.proof.lost import lost_tests
from pawl.proof.old_tests import old_tests
from pawl.proof.outline import is_source
from pawl.proof.protection import FROZEN, is_of_tests, is_test_setup, may_rewrite_tests
from pawl.proof.results import split_id
from pawl.proof.scans.large_files import large_files
from pawl.proof.scans.special_cases import special_cases
from pawl.proof.scans.stubs import stubs
from pawl.proof.scans.substance import substance
from pawl.proof.startup import app_starts, runners_pass
from pawl.proof.strength import strength
from pawl.workspace.checkout import SetUpFailed
from pawl.workspace.leaks import leaks
from pawl.workspace.worktree import SAVED_WORK, stamp

NOT_PROVEN = "Not proven. "


def prove(candidate: Candidate, stages: Mapping[str, Stage]) -> Iterator[tuple[str, Verdict]]:
    """Each stage's verdicts, with its name, up to the first rejection."""
    for name, stage in stages.items():
        answer = stage(candidate)
        verdicts = [answer] if isinstance(answer, Verdict) else list(answer or ())
        if not any(isinstance(verdict, Deny | Flag | Skip) for verdict in verdicts):
            candidate.passed.append(name)
        for verdict in [verdict for verdict in verdicts if not isinstance(verdict, Skip)]:
            yield name, verdict
            if isinstance(verdict, Deny):
                return


def protected_files(candidate: Candidate) -> Flag | None:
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
    candidate.tree = candidate.checkout.repo.with_paths(candidate.tree, protection.base, found)
    candidate.show()
    return Flag("protected", f"Changes to protected files were undone: {named}")


def some_change(candidate: Candidate) -> Deny | None:
    changed = [path for path in candidate.changes if not path.startswith(".pawl/memory/")]
    if not changed and candidate.feature.kind == "change" and not candidate.attended:
        return Deny("Nothing has changed yet. Make the change, or give up and say why.")
    return None


def untested(candidate: Candidate) -> Flag | None:
    """The model may find that no test could show a feature. Where it has changed code, a person should agree."""
    listed = next(each for each in candidate.listed if each.id == candidate.feature.id)
    code = [path for path in candidate.changes if is_source(path) and not (is_of_tests(path) or is_test_setup(path))]
    if listed.kind == candidate.feature.kind or not code:
        return None
    return Flag("untested", f"The model saw no test that could fail first, and changed {some(code, 5)}.")


def added_lines(candidate: Candidate) -> Deny | None:
    """No secret, and no conflict marker that a merge left."""
    options = ("--patch", "--unified=0", "--find-renames", "--text")  # .gitattributes can call any file binary
    patch = candidate.checkout.repo.git("diff-tree", *options, candidate.base, candidate.tree)
    for section in [section for section in patch.split("\ndiff --git ") if "\0" not in section]:
        path = section.partition("\n")[0].rpartition(" b/")[2]
        if "\n+<<<<<<< HEAD" in section and f"({SAVED_WORK}" in section:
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


def not_installed(error: SetUpFailed) -> str:
    advice = "add_dependency changes versions and the lock file together."
    return f"The changed manifests cannot be installed. {error.problem}\n{advice}"


def evidence(candidate: Candidate) -> Deny | Skip | None:
    """It comes before the whole suite because it is quick, and fails most often."""
    if candidate.feature.kind == "change" and not (candidate.feature.evidence or candidate.feature.check):
        return Skip()
    proof, protection = candidate.proof, candidate.protection
    tree = candidate.tree
    # The evidence may import another test file, so it runs without what the builder added to those.
    if protection and candidate.feature.kind == "feature" and not candidate.attended:
        tree = protection.without_additions(tree)
    if tree != candidate.tree:
        candidate.checkout.show(candidate.base, tree)
    with proof.shell() as shell:
        unmet = proof.unmet(shell, candidate.feature)
    if tree != candidate.tree:
        candidate.show()
    return Deny(NOT_PROVEN + next(iter(unmet.values()))) if unmet else None


def check(candidate: Candidate) -> Deny | Skip | None:
    if not candidate.checkout.settings["check"]:
        return Skip()
    proof = candidate.proof
    with proof.shell() as shell:
        unmet = proof.check(shell)
    return Deny(NOT_PROVEN + next(iter(unmet.values()))) if unmet else None


def regressions(candidate: Candidate) -> list[Verdict]:
    """The whole suite, once. If the candidate passes, that run is the next feature's baseline."""
    candidate.show()  # without what the earlier stages' tests wrote
    proof, changes = candidate.proof, candidate.changes
    stamps = {path: stamp(candidate.root / path) for path, how in changes.items() if how == "A"}
    with proof.shell() as shell:
        after = candidate.after = proof.survey(shell)
        candidate.rewritten = [path for path, old in stamps.items() if stamp(candidate.root / path) != old]
        if after.problem:
            return [Deny(f"{NOT_PROVEN}The whole suite gave no result. {after.problem}")]
        unmet = [why for feature in candidate.features for why in proof.unmet_in(shell, feature, after).values()]
    known = candidate.before.outcomes
    new = [test for test in proof.unexpected(after) if test not in known and split_id(test)[0] in changes]
    if failed := [*unmet, *(f"{test} failed:\n{after.failures[test]}" for test in new)]:
        return [Deny(f"{NOT_PROVEN}In the whole suite, {failed[0]}")]
    verdicts: list[Verdict] = list(_blame(candidate, after)) if known else [Skip()]
    if not any(isinstance(verdict, Deny) for verdict in verdicts):
        Baseline(candidate.checkout, proof, candidate.tree).keep(after)
    return verdicts


def _blame(candidate: Candidate, after: Survey) -> Iterator[Verdict]:
    """What used to pass and now does not is the candidate's doing, unless it is unreliable on the old tree too."""
    if not (lost := lost_tests(candidate, after).broken):
        return
    candidate.checkout.show(candidate.base)
    excused = candidate.baseline.unreliable(lost)
    candidate.show()
    if excused:
        yield Flag("flaky", f"Not counted, as they fail without this feature too: {some(sorted(excused))}")
    if broken := [id for id in lost if id not in excused]:
        detail = after.failures.get(broken[0]) or after.failures.get(split_id(broken[0])[0]) or "It no longer runs."
        yield Deny(f"The evidence passes, but this breaks {some(broken)}.\n{detail}\n{_if_meant(candidate)}")


def _if_meant(candidate: Candidate) -> str:
    if candidate.attended:
        return "If that is meant, change the test, or list it under `replaces`."
    if not may_rewrite_tests(candidate.checkout.settings):
        return f"If the description itself rules that test out, give up and say so: {FROZEN}."
    how = "dispute it" if candidate.feature.kind == "feature" else "update it"
    return f"If the description itself rules that test out, {how}. Otherwise mend the code."


# These look only at the change, so they hold wherever it lands.
ON_THE_CHANGE: dict[str, Stage] = {
    "protection": protected_files,
    "scratch": scratch_files,
    "change": some_change,
    "secrets": added_lines,
}
# These look at the whole tree, so a batch passes them again when it lands on another.
ON_THE_TREE: dict[str, Stage] = {"serve": app_starts, "check": check, "regressions": regressions}
STAGES: dict[str, Stage] = {
    **ON_THE_CHANGE,
    "install": installed,
    "serve": app_starts,  # before the evidence, whose failure would say less than the log
    "evidence": evidence,
    "substance": substance,
    **ON_THE_TREE,
    "runners": runners_pass,
    "litter": suite_litter,
    "old_tests": old_tests,
    "helpers": old_helpers,
    "still_red": still_red,
    "special_cases": special_cases,
    "stubs": stubs,
    "size": large_files,
    "untested": untested,
}


def all_stages(kit: Kit, ctx: Context) -> dict[str, Stage]:
    """The kit's own come last. They can only object, so the guarantees stay here."""

    def adapt(stage: Hook) -> Stage:
        def run(candidate: Candidate) -> list[Verdict]:
            candidate.show()
            return [verdict for _, verdict in fire([stage], "prove", ctx, candidate)]

        return run

    own = {f"{each.name} (kit)" if each.name in STAGES else each.name: adapt(each) for each in kit.stages}
    return STAGES | ({"strength": strength} if kit.settings["strength"] else {}) | own
