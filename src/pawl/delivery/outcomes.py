"""What a round leaves: the ticket as it is afterwards, and the commit to push."""

from dataclasses import asdict, replace

from pawl.core.redact import for_terminal, redact_json
from pawl.delivery import texts
from pawl.delivery.rounds import Round, fork_of
from pawl.delivery.ticket import Json, Ticket
from pawl.delivery.tracker import Tracker
from pawl.features.current import list_at, list_paths, with_list
from pawl.features.feature import Feature
from pawl.features.question import questions_note
from pawl.runner.messages import flag_notes
from pawl.runner.own_files import formatted
from pawl.runner.progress import BUILD, Output, Progress
from pawl.runner.run import Run
from pawl.workspace.git import Repo
from pawl.workspace.leaks import leaks
from pawl.workspace.untracked import inside


def landed(
    run: Run, tracker: Tracker, ticket: Ticket, round: Round, commit: str, progress: Progress
) -> tuple[Ticket, str]:
    """`commit` is the runner's, on the round's start."""
    repo, done = run.repo, list_at(run.repo, run.list_name, commit).get(round.id)
    message = repo.git("log", "-1", "--format=%B", commit).replace(
        f"\nFeature: {round.id}\n", f"\nFeature: {ticket.id}\n"
    )
    new = _proven(done, progress, message.partition("\n")[0])
    work = _joined(Output(**ticket.work), new) if round.kind == "mend" else new
    with run.checkouts.lease(round.start) as checkout:
        tree = formatted(checkout, round.parent, _for_request(run, ticket, round, commit, work))
    own = repo.git("rev-list", round.tip, f"^{fork_of(tracker, ticket, round.tip, round.base)}") if round.tip else ""
    if round.kind == "rebase" and not set(own.split()) <= set(ticket.commits):  # a person's commit is never rewritten
        pushed = repo.commit_tree(tree, round.tip, f"Merge branch '{round.base}'", others=[round.parent])
    else:
        pushed = repo.commit_tree(tree, round.parent, message)
    if round.kind == "mend":
        red = new.evidence if new.proof == "proven" else ()
        ticket = ticket.saying(texts.mended(ticket, pushed, new.message, red))
    if round.kind != "rebase":
        ticket = replace(ticket, orders=(), failures="")
    return replace(
        ticket.after_round(),
        status="pending" if ticket.orders or ticket.failures else "in_review",
        title=ticket.title if ticket.work else work.subject,
        base=round.base,
        fork=round.fork,
        commits=[*ticket.commits, pushed],
        draft="",
        work=asdict(work),
    ), pushed


def stopped(tracker: Tracker, ticket: Ticket, round: Round, feature: Feature, progress: Progress) -> tuple[Ticket, str]:
    """The round landed nothing. If it was only interrupted, the ticket stays as it was."""
    if feature.question:
        return _waiting(tracker, ticket, round, feature, progress)
    if feature.status == "pending":
        return ticket, ""
    reason, ticket = str(feature.notes.get("reason") or "Its evidence passes already."), ticket.after_round()
    undraft = round.tip if ticket.draft and round.kind != "build" else ""
    if round.kind == "mend":  # the request is as good as it was
        ticket = ticket.saying(texts.not_mended(ticket, reason))
        return replace(ticket, status="in_review", orders=(), failures="", draft=""), undraft
    if feature.status == "done":
        return replace(ticket, status="done").saying(f"{round.base} needs no change. {reason}"), ""
    return replace(ticket, status="blocked", reason=reason).saying(texts.blocked(reason)), ""


def _waiting(
    tracker: Tracker, ticket: Ticket, round: Round, feature: Feature, progress: Progress
) -> tuple[Ticket, str]:
    """The work so far goes along, so that another clone can go on from it. Held-out tests and secrets never do."""
    assert feature.question
    repo, open_ones = tracker.repo, {name: each for name, each in progress.outputs.items() if each.files is None}
    progress = replace(progress, outputs=open_ones, best=None, begun=None)
    outputs = [*open_ones.values(), *progress.drafts.values()]
    saved = {ref: repo.resolve(ref) for each in outputs for ref in (each.saved, each.on, each.tests) if ref}
    saved = {ref: commit for ref, commit in saved.items() if commit}
    is_safe = not any(leaks(repo, f"{commit}^", commit) for commit in saved.values())
    ticket = replace(
        ticket.saying(texts.asked(feature.question)),
        status="waiting",
        questions=questions_note([*feature.answers, feature.question])["questions"],
        progress=_publishable(progress) if is_safe else {},
        saved=saved if is_safe else {},
    )
    if round.kind == "rebase":
        return ticket, ""
    last = progress.drafts.get(progress.asker) or progress.work
    shown = ticket.saved.get(last.saved or "") if last else None
    is_on_start = shown and repo.tree(f"{shown}^") == repo.tree(round.start)
    tree = _without_kit(repo, round, shown if shown and is_on_start else round.parent)
    tree = repo.with_paths(tree, round.parent, list_paths(repo.root, tracker.kit.settings["feature_list"]))
    draft = repo.commit_tree(tree, round.parent, f"chore: unproven work on {ticket.id}")
    return replace(ticket, base=round.base, fork=round.fork, draft=draft), draft


def _publishable(progress: Progress) -> Json:
    """Its texts quote test output. The question stays as it is, since an answer is matched to its words."""
    stored = progress.to_json()
    for output in [*stored["outputs"].values(), *stored["drafts"].values()]:
        output |= {key: redact_json(output[key]) for key in ("message", "red", "flags")}
    return stored | {key: redact_json(stored[key]) for key in ("feedback", "flags")}


def _proven(done: Feature, progress: Progress, subject: str) -> Output:
    last = progress.work
    assert last
    return Output(
        BUILD,
        "",
        "",
        "done",
        for_terminal(progress.outputs[BUILD].message),
        evidence=done.evidence,
        subject=subject,
        proof=done.notes.get("proof") or "proven",
        stages=last.stages,
        strength=last.strength,
        test_changes=redact_json(last.test_changes),
        flags=[[kind, text] for kind, reasons in done.reasons.items() for text in reasons],
    )


def _joined(first: Output, mend: Output) -> Output:
    return replace(
        first,
        evidence=list(dict.fromkeys([*first.evidence, *mend.evidence])),
        flags=[*first.flags, *(flag for flag in mend.flags if flag not in first.flags)],
        test_changes=[*first.test_changes, *mend.test_changes],
    )


def _for_request(run: Run, ticket: Ticket, round: Round, commit: str, work: Output) -> str:
    """A request adds no entry to the list, or any two requests would conflict at its end."""
    repo, tree = run.repo, _without_kit(run.repo, round, commit)
    before, listed = (list_at(repo, run.list_name, each) for each in (round.parent, commit))
    listed.replace_entries([entry.raw for id, entry in listed.entries().items() if before.find(id)])
    if round.kind == "mend" and listed.find(ticket.id):
        listed.update(ticket.id, evidence=work.evidence, notes=flag_notes((kind, text) for kind, text in work.flags))
    if listed.features == before.features:
        return repo.with_paths(tree, round.parent, run.list_paths)
    return with_list(repo, tree, run.list_name, listed)


def _without_kit(repo: Repo, round: Round, commit: str) -> str:
    notes = [path for path in repo.changes(round.parent, commit) if round.lent and inside(path, {".pawl"})]
    return repo.with_paths(commit, round.parent, [*round.lent, *notes])
