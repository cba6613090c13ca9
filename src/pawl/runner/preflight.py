"""Everything that comes before the first model call. Each check raises a PawlError that names the fix."""

import os
from collections.abc import Sequence

from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.engines.readiness import check_model
from pawl.features.current import list_paths, stored_at
from pawl.features.feature import Feature
from pawl.proof.baseline import Baseline
from pawl.proof.checks import checked_before, what_is_left
from pawl.proof.evidence import EvidenceRunner, Survey
from pawl.proof.gaps import check_gaps
from pawl.proof.results import split_id
from pawl.proof.sandbox_gaps import check_sandbox
from pawl.proof.suite import NO_COMMAND
from pawl.runner.inputs import split_changes
from pawl.runner.ladder import check_rungs, ladder_warnings
from pawl.runner.phase import check_kit
from pawl.runner.run import Run
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.sandbox.backends import find_backend
from pawl.workspace.untracked import inside

OLDEST_GIT = (2, 33)


def check(run: Run, todo: Sequence[Feature]) -> None:
    """The checks that take no time. Failing one leaves no trace of a run."""
    if not run.options.remote:
        check_model(run.runtime)
    check_rungs(run.runtime, todo, keys=not run.options.remote)
    check_kit(run.runtime.kit)
    proof = EvidenceRunner(run.repo.root, run.settings, run.features.features)
    check_git(run.repo)
    check_identity(run.repo)
    check_signing(run.repo)
    check_tree(run.repo, proof)
    check_test_command(proof, todo)
    if run.settings.sandbox.mode != "off":
        find_backend()


def begin(run: Run) -> None:
    """See what passes in a checkout."""
    journal = run.journal
    if not (todo := run.todo()):
        return
    for warning in ladder_warnings(run.runtime):
        journal.notice(warning)
    for feature in todo:
        if skipped := [id for id in feature.depends_on if run.features.get(id).status == "skipped"]:
            journal.notice(f"{feature.id} waits for {skipped[0]}, which is skipped: `pawl retry` reopens it.")
    with run.checkouts.lease(run.last_feature) as checkout:
        for warning in filter(None, [not_brought_along(checkout), failing_build(checkout)]):
            journal.notice(warning)
        proof = EvidenceRunner(checkout.root, checkout.settings, run.features.features)
        with proof.shell() as shell:
            shell.start_services()  # a stored baseline would start none
        baseline = Baseline(checkout, proof, run.last_feature)
        baseline.forget_if_stale()
        if not baseline.known():
            journal.notice("Running the tests, to see what passes before any change.")
        check_sandbox(checkout, proof, survey := baseline.survey())
        check_report(survey, todo)
        for gap in check_gaps(proof, survey, todo):
            journal.notice(gap)
        if proof.checks:
            journal.notice("Trying the project's checks.")
        for failed in [each for each in checked_before(checkout, run.last_feature) if each.failure]:
            journal.notice(what_is_left(failed))
    if failing := proof.unexpected(survey):
        journal.notice(f"Failing already, so not held against any feature: {some(failing, 5)}")


def not_brought_along(checkout: Checkout) -> str:
    if absent := [path for path in checkout.seeds.left_out if not (checkout.top.root / path).exists()]:
        fix = "Name any that the tests need in .worktreeinclude."
        return f"Pawl's checkout lacks these ignored paths: {some(absent, 20)}. {fix}"
    return ""


def failing_build(checkout: Checkout) -> str:
    failure = checkout.build_failure(checkout.record.tree)
    return failure and f"The build fails before any work. Mend it, or set `build:` in agent.yaml. {failure}"


def check_git(repo: Repo) -> None:
    repo.git("rev-parse", "--git-dir")  # git's own words say best why it will not work here
    version = repo.git("version").split()[2]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_GIT:
        raise PawlError(f"git {version} is too old.", f"Install git {'.'.join(map(str, OLDEST_GIT))} or later.")


def check_identity(repo: Repo) -> None:
    if not repo.git("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT", check=False):
        fix = 'Run `git config user.name "Your Name"` and `git config user.email ADDRESS`.'
        raise PawlError("git has no identity to commit with.", fix)


def check_signing(repo: Repo) -> None:
    repo.commit_tree(repo.tree(""), "", "A trial")


def check_tree(repo: Repo, proof: EvidenceRunner) -> None:
    changed, entries = repo.status()
    ignored, listed = {entry.rstrip("/") for entry in entries}, proof.settings["feature_list"]
    if not repo.resolve("HEAD") and (others := split_changes(repo.root, proof.settings, changed)[1]):
        raise PawlError(f"There is no commit yet, so a run would not see {some(others, 20)}.", "Commit them first.")
    for path in [os.path.normpath(listed), *list_paths(repo.root, listed)]:
        if inside(path, ignored):
            raise PawlError(f"git ignores {path}, so no progress could be committed.", "Take it out of .gitignore.")
    if stored_at(repo.root, listed).startswith("../"):
        raise PawlError(f"{listed} is outside the repository, so no progress could be committed.", "Move it inside.")
    for feature in [each for each in proof.features if each.status not in ("done", "skipped")]:
        if paths := [path for path, _ in map(split_id, proof.tests(feature)) if inside(path, ignored)]:
            raise PawlError(f"git ignores {paths[0]}, so a change to it would go unseen.", "Take it out of .gitignore.")


def check_test_command(proof: EvidenceRunner, todo: Sequence[Feature]) -> None:
    needs_tests = any(proof.tests(each) or (each.traits.needs_red and not each.check) for each in todo)
    if needs_tests and not proof.suite.commands and not any(each.traits.sets_up for each in todo):
        raise PawlError(NO_COMMAND, "In a new project, `pawl plan` adds a feature that sets the tests up.")


def check_report(survey: Survey, todo: Sequence[Feature]) -> None:
    if survey.problem and not any(each.traits.sets_up for each in todo):
        raise PawlError(survey.problem, "`pawl doctor` checks the set-up without spending anything.")
