"""What becomes of finished attempts. Proven work lands as a batch, one commit a feature; a failed batch is halved."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pawl.core import events as e
from pawl.core.hooks import Deny, Flag
from pawl.core.redact import for_terminal
from pawl.core.text import clip, some
from pawl.features.current import list_at, with_list
from pawl.features.feature import Feature, Status
from pawl.features.question import questions_note
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate
from pawl.proof.evidence import Proof
from pawl.proof.protection import FROZEN
from pawl.proof.stages import ON_THE_TREE, prove
from pawl.runner import history
from pawl.runner.held_out.landing import unmet_on, with_tests
from pawl.runner.history import Attempt, Result
from pawl.runner.messages import feature_message, flag_notes, recent_subjects
from pawl.runner.revisions import as_written, is_closed, is_outdated, revise
from pawl.runner.run import Run
from pawl.runner.saved_work import keep_most_complete
from pawl.runner.steering import set_aside
from pawl.session.steering import has_unheard_message
from pawl.workspace.checkout import Checkout, CommitRefused, SetUpFailed
from pawl.workspace.packages.managers import is_manifest

MOST_RETURNS = 3
NO_RETRY = ("cost_cap", "refused")  # another attempt would end the same way


class Rejected(Exception):
    """The work does not hold where it was to land."""


class Passed(NamedTuple):
    attempt: Attempt
    ended: e.SessionEnded
    feature: Feature  # as the list has it now, but done and with the evidence that was proven


def land(run: Run, results: Sequence[Result]) -> None:
    batch = []
    for attempt, ended in results:
        listed = run.features.find(attempt.feature.id)
        if not listed or is_closed(attempt, listed):
            run.journal.notice(f"{attempt.feature.id} is no longer open in the list, so its work is only saved.")
        elif not ended:
            if attempt.base == run.tip:  # else the next attempt looks at the new tip
                _mark(run, attempt, "done", "already satisfied")
        elif ended.stop == "revised" or is_outdated(run, attempt):
            revise(run, attempt)
        elif ended.stop == "done" and has_unheard_message(run.runtime, listed.id):
            why = "The user has sent a message."
            run.journal.write(e.SentBack(listed.id, attempt.number, why, ended.session, for_message=True))
        elif ended.stop == "done":
            batch.append(Passed(attempt, ended, replace(listed, status="done", evidence=tuple(ended.evidence))))
        elif ended.stop == "asked":
            set_aside(run, listed, ended)
        elif _is_last_attempt(run, listed, ended):
            _block(run, attempt, ended)
        else:
            run.journal.write(e.AttemptFailed(listed.id, attempt.number, ended.session))
    if batch:
        _land_or_halve(run, batch)


def _is_last_attempt(run: Run, feature: Feature, ended: e.SessionEnded) -> bool:
    calls = run.journal.all(e.ToolCalled, ended.session)
    is_final = ended.stop == "gave_up" and any(call.arguments.get("final") for call in calls[-1:])
    is_spent = history.failures(run.journal, feature.id) + 1 >= run.settings.rails.max_attempts
    return is_final or is_spent or ended.stop in NO_RETRY


def _land_or_halve(run: Run, batch: Sequence[Passed]) -> None:
    try:
        with run.checkouts.lease(run.tip, batch[0].feature.id) as checkout:
            commits = _add_held_out(run, checkout, batch, _commit_batch(run, checkout, batch))
    except (Rejected, CommitRefused) as rejection:
        if len(batch) == 1:
            _send_back(run, batch[0], str(rejection))
        else:
            _land_or_halve(run, batch[: len(batch) // 2])
            _land_or_halve(run, batch[len(batch) // 2 :])
        return
    if not _has_new_input(run, batch):
        _move_tip(run, batch, commits)


def _has_new_input(run: Run, batch: Sequence[Passed]) -> bool:
    """Whether the user edited these features or sent a message during the proof. The loop reads that first."""
    written, ids = as_written(run), [passed.feature.id for passed in batch]
    return any(written.get(id) != run.written.get(id) or has_unheard_message(run.runtime, id) for id in ids)


def _commit_batch(run: Run, checkout: Checkout, batch: Sequence[Passed]) -> list[str]:
    """Prove the last tree first, so that the user's hooks run only for commits that are to be kept."""
    features, merged = [passed.feature for passed in batch], run.tip
    for passed in batch:
        merged = run.repo.store(_merge(checkout, merged, passed), merged, passed.feature.id)
    if not _is_proven(run, checkout, batch, merged):
        prove_on(run, checkout, run.tip, run.repo.tree(merged), features, run.features.features)
    commits = [run.tip]
    for passed in batch:
        commits.append(_commit(run, checkout, commits[-1], passed))
    if set(run.repo.changes(merged, commits[-1])) - run.list_paths:  # a hook changed the work
        prove_on(run, checkout, run.tip, run.repo.tree(commits[-1]), features, run.features.features)
    return commits[1:]


def _add_held_out(run: Run, checkout: Checkout, batch: Sequence[Passed], commits: list[str]) -> list[str]:
    """Make the commits again with their held-out tests. This comes last, so that no builder is sent back to them."""
    for attempt, ended, _ in batch:
        if unmet := unmet_on(run, checkout, attempt, ended, commits[-1]):
            raise Rejected(unmet)
    fuller = [each._replace(ended=with_tests(run, checkout, each.attempt, each.ended, commits[-1])) for each in batch]
    try:
        return commits if fuller == list(batch) else _commit_batch(run, checkout, fuller)
    except (Rejected, CommitRefused) as rejection:
        ids = some(passed.feature.id for passed in batch)
        run.journal.notice(f"{ids}: the held-out tests passed, but are not committed. {clip(str(rejection), 500)}")
        return commits


def _merge(checkout: Checkout, onto: str, passed: Passed) -> str:
    if not passed.ended.saved:
        return checkout.repo.tree(onto)
    tree, conflicts = checkout.merge(onto, passed.ended.saved)
    if conflicts:
        raise Rejected(f"It conflicts with work that has landed since, in {', '.join(conflicts)}.")
    return tree


def _is_proven(run: Run, checkout: Checkout, batch: Sequence[Passed], commit: str) -> bool:
    """Whether a session has proven this very tree, on this machine, with the same evidence to satisfy."""
    attempt, ended, feature = batch[0]

    def demands(listed: Sequence[Feature]) -> list[Any]:
        return [(each.evidence, each.check) for each in listed if each.status == "done" or each.id == feature.id]

    if len(batch) > 1 or not ended.saved or demands(attempt.listed) != demands(run.features.features):
        return False
    same_code = not set(run.repo.changes(ended.saved, commit)) - run.list_paths
    return same_code and bool(Baseline(checkout, Proof(checkout.root, checkout.settings), commit).known())


def prove_on(
    run: Run, checkout: Checkout, base: str, tree: str, features: Sequence[Feature], listed: Sequence[Feature]
) -> None:
    """Raises Rejected unless `tree` holds for `features`, and keeps all that passes on `base`."""
    checkout.set_up(base)
    baseline = Baseline(checkout, Proof(checkout.root, checkout.settings, listed), base)
    before = baseline.survey()
    try:
        checkout.set_up(base, tree)
    except SetUpFailed as error:
        raise Rejected(error.problem) from None
    for stage, verdict in prove(Candidate(features, listed, checkout, base, tree, baseline, before), ON_THE_TREE):
        if isinstance(verdict, Deny):
            raise Rejected(verdict.reason)
        if isinstance(verdict, Flag):
            for feature in features:
                run.journal.write(e.Guarded(stage, "flag", verdict.text, verdict.kind, feature.id))


def _commit(run: Run, checkout: Checkout, parent: str, passed: Passed) -> str:
    _, ended, feature = passed
    listed = list_at(run.repo, run.list_name, parent)
    if not listed.find(feature.id):  # the user added it on a branch that the waiting commits could not follow
        listed = run.features.copy()
    new_evidence = feature.evidence != run.features.get(feature.id).evidence
    is_models = new_evidence or ended.wrote_tests or (feature.rejection and feature.notes.get("evidence_by"))
    notes = {
        "reason": None,
        "retry": None,
        "proof": None if ended.proof == "proven" else ended.proof,
        "evidence_by": "model" if is_models else None,
        **questions_note(feature.answers),
        **flag_notes((each.flag, each.text) for each in history.guarded(run.journal, feature.id) if each.flag),
    }
    listed.update(feature.id, status="done", evidence=feature.evidence if new_evidence else None, notes=notes)
    for id, evidence in ended.followed.items():
        if listed.find(id):
            listed.update(id, evidence=evidence)
    tree = with_list(run.repo, _merge(checkout, parent, passed), run.list_name, listed)
    message = feature_message(listed.get(feature.id), ended, run.settings["check"], recent_subjects(run.repo, parent))
    return checkout.commit(parent, tree, message)


def _move_tip(run: Run, batch: Sequence[Passed], commits: Sequence[str]) -> None:
    old = run.tip
    for (_, ended, feature), parent, commit in zip(batch, [old, *commits], commits, strict=False):
        run.journal.write(e.Committing(run.repo.tree(commit), parent, ended.proof, ended.evidence, feature.id, commit))
    run.advance(commits[-1])
    for (attempt, ended, feature), commit in zip(batch, commits, strict=True):
        run.concluded[feature.id] = attempt.feature
        run.journal.write(e.FeatureEnded(feature.id, "done", commit=commit, attempts=attempt.number))
        for ref in filter(None, [ended.saved, ended.tests]):  # the commit holds all that they did
            run.repo.git("update-ref", "-d", ref)
    if manifests := [path for path in run.repo.changes(old, run.tip) if is_manifest(path)]:
        run.journal.notice(f"{some(manifests)} changed. Run ./init.sh in your own tree to install what is new.")


def _send_back(run: Run, passed: Passed, reason: str) -> None:
    attempt, ended, feature = passed
    if history.returns(run.journal, feature.id) < MOST_RETURNS:
        run.journal.write(e.SentBack(feature.id, attempt.number, reason, ended.session))
    else:
        _mark(run, attempt, "blocked", f"unproven: {reason}")


def _block(run: Run, attempt: Attempt, ended: e.SessionEnded) -> None:
    id, hint = attempt.feature.id, ""
    if any(FROZEN in guarded.text for guarded in history.guarded(run.journal, id)):
        hint = "If an existing test has to change, set `existing_tests: flag` in agent.yaml."
        run.journal.notice(f"{id}: {hint}")
    _mark(run, attempt, "blocked", f"{ended.stop}: {ended.message[: 380 - len(hint)]} {hint}")


def _mark(run: Run, attempt: Attempt, status: Status, why: str) -> None:
    """A change of status that comes with no code."""
    id, why = attempt.feature.id, " ".join(for_terminal(why).split())[:400]
    notes = {"reason": why} if status == "blocked" else {"reason": None, "proof": why}
    run.features.update(id, status=status, notes={**notes, "retry": None})
    run.park()
    run.concluded[id] = attempt.feature
    commit = run.top if status == "done" else None
    saved = keep_most_complete(run, id) if status == "blocked" else None
    run.journal.write(e.FeatureEnded(id, status, why, commit, attempt.number, saved))
