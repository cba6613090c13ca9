"""Proven work lands as a batch, one commit a feature. A batch that fails is halved."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, Self

from pawl.core import events as e
from pawl.core.hooks import Flag
from pawl.core.spans import span
from pawl.core.text import clip, some
from pawl.engines.run import context_without_a_model
from pawl.features.current import list_at, with_list
from pawl.features.feature import Feature
from pawl.features.question import questions_note
from pawl.memory.memory import Memory
from pawl.proof.baseline import Baseline
from pawl.proof.bench import Bench
from pawl.proof.candidate import Candidate
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.formatting import format_paths
from pawl.proof.held_out import HeldOut
from pawl.proof.sealed import as_bytes
from pawl.proof.stage import NOT_PROVEN, prove
from pawl.proof.stages import stages_of
from pawl.runner.attempt import Attempt, Result
from pawl.runner.commit_hooks import check_refusal, through_hooks
from pawl.runner.messages import feature_message, flag_notes, recent_subjects
from pawl.runner.own_files import formatted, own_files, with_layout
from pawl.runner.progress import BUILD, Output, Progress
from pawl.runner.revisions import as_written
from pawl.runner.ruling import held_out_of
from pawl.runner.run import Run
from pawl.session.steering import has_waiting_message
from pawl.workspace.checkout import Checkout, CommitRefused
from pawl.workspace.packages.ecosystems import is_manifest

Flags = list[tuple[str, Flag]]  # each with its stage


class Rejected(Exception):
    """The work does not hold where it was to land."""


class Ready(NamedTuple):
    attempt: Attempt
    progress: Progress
    work: Output  # the last phase's, in the builder's words
    feature: Feature  # as the list has it now, but done and with the evidence that was proven

    @classmethod
    def of(cls, result: Result, listed: Feature) -> Self:
        outputs, last = result.progress.outputs, result.progress.work
        assert last and last.proof
        label = "checked" if any(each.doubts for each in outputs.values()) else last.proof
        work = replace(last, proof=label, message=outputs[BUILD].message, subject=outputs[BUILD].subject)
        return cls(result.attempt, result.progress, work, replace(listed, status="done", evidence=tuple(last.evidence)))


def land(run: Run, batch: Sequence[Ready]) -> list[tuple[Ready, str]]:
    """Returns those that could not land, each with the reason."""
    if not batch:
        return []
    try:
        first = batch[0].feature.id
        with span("landing", feature=first), run.checkouts.lease(run.last_feature, first) as checkout:
            commits, flags = _with_held_out(run, checkout, batch, *_commit_batch(run, checkout, batch))
    except (Rejected, CommitRefused) as rejection:
        half = len(batch) // 2
        return [*land(run, batch[:half]), *land(run, batch[half:])] if half else [(batch[0], str(rejection))]
    if not _has_new_input(run, batch):
        _advance(run, batch, commits, flags)
    return []


def prove_on(
    run: Run,
    checkout: Checkout,
    base: str,
    tree: str,
    features: Sequence[Feature],
    listed: Sequence[Feature],
    held_out: Sequence[HeldOut] = (),
    again: bool = False,
) -> Flags:
    """Raises Rejected unless `tree` holds for `features`, and keeps all that passes on `base`."""
    checkout.set_up(base)
    kit = run.runtime.kit
    candidate = Candidate(
        features, Bench(kit, checkout, listed, base), tree, "landing", held_out=held_out, trusts_earlier_runs=not again
    )
    with ExitStack() as stack:
        judgement = prove(
            candidate, stages_of(kit, lambda: stack.enter_context(context_without_a_model(kit, checkout)))
        )
    if judgement.denial:
        raise Rejected(judgement.denial.removeprefix(NOT_PROVEN))
    return [
        (stage.name, verdict) for stage, verdict in judgement.verdicts if isinstance(verdict, Flag) and stage.lasting
    ]


def _has_new_input(run: Run, batch: Sequence[Ready]) -> bool:
    """Whether the user edited these features or sent a message during the proof. The loop reads that first."""
    written, ids = as_written(run), [ready.feature.id for ready in batch]
    return any(written.get(id) != run.written.get(id) or has_waiting_message(run.runtime, id) for id in ids)


def _commit_batch(
    run: Run, checkout: Checkout, batch: Sequence[Ready], has_held_out: bool = False
) -> tuple[list[str], Flags]:
    """Prove the last tree first, so that the user's hooks run only for commits that are to be kept."""
    features, base = [ready.feature for ready in batch], run.last_feature
    held_out = [held_out_of(ready.progress, checkout, ready.feature) for ready in batch if not has_held_out]

    def prove_tree(commit: str) -> Flags:
        return prove_on(run, checkout, base, run.repo.tree(commit), features, run.features.features, held_out)

    merged = base
    for ready in batch:
        merged = run.repo.store(_merge(checkout, merged, ready), merged, ready.feature.id)
    flags = [] if not has_held_out and _is_proven(run, checkout, batch, merged) else prove_tree(merged)
    commits = [base]
    for ready in batch:
        commits.append(_commit(run, checkout, commits[-1], ready, flags))
    if by_hooks := sorted(set(run.repo.changes(merged, commits[-1])) - run.list_paths):
        try:
            flags += prove_tree(commits[-1])
        except Rejected as rejection:
            raise Rejected(f"A commit hook changed {some(by_hooks)}, and the result fails. {rejection}") from None
    return commits[1:], flags


def _with_held_out(
    run: Run, checkout: Checkout, batch: Sequence[Ready], commits: list[str], flags: Flags
) -> tuple[list[str], Flags]:
    """Make the commits again with their held-out tests. This comes last, so that no builder is sent back to them."""
    fuller = [_with_its_tests(run, checkout, ready, commits[-1]) for ready in batch]
    try:
        return (commits, flags) if fuller == list(batch) else _commit_batch(run, checkout, fuller, has_held_out=True)
    except (Rejected, CommitRefused) as rejection:
        features, tree = [ready.feature for ready in batch], run.repo.tree(commits[-1])
        prove_on(run, checkout, run.last_feature, tree, features, run.features.features, again=True)  # now without them
        ids = some(ready.feature.id for ready in batch)
        run.journal.notice(f"{ids}: the held-out tests passed, but are not committed. {clip(str(rejection), 500)}")
        return commits, flags


def _with_its_tests(run: Run, checkout: Checkout, ready: Ready, commit: str) -> Ready:
    """No new file of theirs takes the place of one that `commit` has."""
    repo, saved, tests = run.repo, ready.work.saved, held_out_of(ready.progress, checkout, ready.feature)
    if not (saved and (files := tests.on(repo, saved).to_commit())):
        return ready
    if taken := sorted((files.keys() - tests.originals.keys()) & repo.entries(commit).keys()):
        run.journal.notice(f"{ready.feature.id}: its held-out tests are not committed, as {taken[0]} exists now.")
        return ready
    tree = repo.tree(saved)
    for path, text in files.items():
        tree = repo.with_content(tree, path, as_bytes(text))
    base = repo.resolve(f"{saved}^")
    fuller = repo.store(format_paths(checkout, base, tree, files), base, "Work with its held-out tests")
    return ready._replace(work=replace(ready.work, saved=fuller))


def _merge(checkout: Checkout, onto: str, ready: Ready) -> str:
    if not ready.work.saved:
        return checkout.repo.tree(onto)
    tree, conflicts = checkout.merge(onto, ready.work.saved)
    if conflicts:
        raise Rejected(f"It conflicts with work that has landed since, in {', '.join(conflicts)}.")
    return tree


def _is_proven(run: Run, checkout: Checkout, batch: Sequence[Ready], commit: str) -> bool:
    """Whether a session of this run has proven this very tree, on this machine, with the same evidence to satisfy."""
    attempt, _, work, feature = batch[0]

    def demands(listed: Sequence[Feature]) -> list[Any]:
        return [(each.evidence, each.check) for each in listed if each.status == "done" or each.id == feature.id]

    if len(batch) > 1 or not work.saved or work.run != run.journal.id:
        return False
    same_code = not set(run.repo.changes(work.saved, commit)) - run.list_paths
    is_known = bool(Baseline(checkout, EvidenceRunner(checkout.root, checkout.settings), commit).known())
    return same_code and is_known and demands(attempt.listed) == demands(run.features.features)


def _commit(run: Run, checkout: Checkout, parent: str, ready: Ready, landing_flags: Flags) -> str:
    _, progress, work, feature = ready
    listed = list_at(run.repo, run.list_name, parent)
    if not listed.find(feature.id):  # the user added it on a branch that the waiting commits could not follow
        listed = run.features.copy()
    new_evidence = feature.evidence != run.features.get(feature.id).evidence
    is_models = new_evidence or work.wrote_tests or (feature.rejection and feature.notes.get("evidence_by"))
    flags = [*progress.flags, *(flag for each in progress.outputs.values() for flag in each.flags)]
    notes = {
        "reason": None,
        "retry": None,
        "proof": None if work.proof == "proven" else work.proof,
        "evidence_by": "model" if is_models else None,
        **questions_note(feature.answers),
        **flag_notes((kind, text) for kind, text in [*flags, *(flag for _, flag in landing_flags)]),
    }
    listed.update(feature.id, status="done", evidence=feature.evidence if new_evidence else None, notes=notes)
    for id, evidence in work.followed.items():
        if listed.find(id):
            listed.update(id, evidence=evidence)
    tree = formatted(checkout, parent, with_list(run.repo, _merge(checkout, parent, ready), run.list_name, listed))
    check = run.settings["check"] if isinstance(run.settings["check"], str) else None  # `Stages:` stands for a list
    message = feature_message(listed.get(feature.id), work, check, recent_subjects(run.repo, parent))
    return _commit_with_hooks(run, checkout, parent, tree, message)


def _commit_with_hooks(run: Run, checkout: Checkout, parent: str, tree: str, message: str) -> str:
    """A hook may change the work, which is then proven again. Of Pawl's files it may change only the layout."""
    repo = run.repo
    try:
        hooked, message = through_hooks(checkout, parent, tree, message)
    except CommitRefused as refusal:
        check_refusal(checkout, parent, tree, repo.with_paths(parent, tree, run.list_paths), message, refusal.problem)
        raise
    if own := own_files(repo, run.settings, repo.changes(tree, hooked)):
        hooked = with_layout(repo, repo.with_paths(hooked, tree, own), hooked, own)
    checkout.reset_to(commit := repo.commit_tree(hooked, parent, message))
    return commit


def _advance(run: Run, batch: Sequence[Ready], commits: Sequence[str], flags: Flags) -> None:
    old = run.last_feature
    for (_, _, work, feature), parent, commit in zip(batch, [old, *commits], commits, strict=False):
        for stage, flag in dict.fromkeys(flags):
            run.journal.write(e.Guarded(stage, "flag", flag.text, flag.kind, feature.id))
        tree, changes = run.repo.tree(commit), list(work.test_changes)
        run.journal.write(e.Committing(tree, parent, work.proof, list(work.evidence), feature.id, commit, changes))
    run.advance(commits[-1])
    for (attempt, progress, work, feature), commit in zip(batch, commits, strict=True):
        run.concluded[feature.id] = attempt.feature
        run.save(feature.id, run.afresh(progress))
        run.journal.write(e.FeatureEnded(feature.id, "done", commit=commit, attempts=progress.attempt))
        Memory(run.repo.root, run.settings["agent"]).record(feature.id, "done", work.message)
        for ref in filter(None, [each.saved for each in progress.outputs.values()]):  # the commit holds it all
            run.repo.git("update-ref", "-d", ref)
    if manifests := [path for path in run.repo.changes(old, run.last_feature) if is_manifest(path)]:
        run.journal.notice(f"{some(manifests)} changed. Run ./init.sh in your own tree to install what is new.")
