"""What becomes of each attempt that has ended. Progress is saved before the list, so a kill between is harmless."""

from collections.abc import Sequence
from dataclasses import replace

from pawl.core import events as e
from pawl.features.feature import Feature
from pawl.features.question import new_question, questions_note
from pawl.runner import feedback
from pawl.runner.attempt import Result
from pawl.runner.landing import Ready, land
from pawl.runner.progress import Output, Progress
from pawl.runner.revisions import is_closed, is_outdated, revise
from pawl.runner.run import Run
from pawl.session.steering import has_waiting_message

MOST_RETURNS = 3
NO_RETRY = ("cost_cap", "refused")  # another attempt would end the same way
FROZEN_HINT = "If an existing test has to change, set `existing_tests: flag` in agent.yaml."


def settle(run: Run, results: Sequence[Result]) -> None:
    batch = []
    for result in results:
        attempt, progress, outcome, output, _ = result
        listed = run.features.find(attempt.feature.id)
        if not listed or is_closed(attempt, listed):
            run.journal.notice(f"{attempt.feature.id} is no longer open in the list, so its work is only saved.")
            run.save(attempt.feature.id, run.afresh(progress))
        elif outcome == "satisfied":
            if attempt.base == run.last_feature:  # else the next attempt looks at the new commit
                run.conclude(attempt.feature, run.afresh(progress), "done", "already satisfied", progress.attempt)
        elif outcome == "revised" or is_outdated(run, attempt):
            revise(run, listed, progress)
        elif outcome == "paused":
            continue
        elif outcome == "asked":
            _wait(run, listed, progress)
        elif output:
            _fail(run, result, listed, output)
        elif progress.news or has_waiting_message(run.runtime, listed.id):
            run.save(listed.id, feedback.unheard(run.runtime.kit, progress))
            run.journal.write(e.SentBack(listed.id, progress.attempt, "The user has sent a message.", "", True))
        else:
            batch.append(Ready.of(result, listed))
    for ready, reason in land(run, batch):
        _send_back(run, ready, reason)


def _fail(run: Run, result: Result, listed: Feature, output: Output) -> None:
    """Work that Pawl believes to be wrong has failed too. When no attempt is left, the user decides about that."""
    progress, best = result.progress, result.progress.best
    if output.proof and not output.doubts:  # a stage only wants the user's consent
        _hold(run, listed, progress, output)
    elif not _is_last_attempt(run, progress, output):
        run.save(listed.id, feedback.failed(progress, output.phase, result.lesson))
        run.journal.write(e.AttemptFailed(listed.id, progress.attempt, output.session))
    elif held := next((each for each in (output, best) if each and each.doubts), None):
        _hold(run, listed, progress, held)
    else:
        denials = [each.text for each in run.journal.all(e.Guarded, output.session)]
        hint = FROZEN_HINT if any("`existing_tests` is frozen" in text for text in denials) else ""
        if hint:
            run.journal.notice(f"{listed.id}: {hint}")
        _block(run, result.attempt.feature, progress, f"{output.stop}: {output.message[: 380 - len(hint)]} {hint}")


def _is_last_attempt(run: Run, progress: Progress, output: Output) -> bool:
    calls = run.journal.all(e.ToolCalled, output.session)
    is_final = output.stop == "gave_up" and any(call.arguments.get("final") for call in calls[-1:])
    return is_final or progress.failures + 1 >= run.settings.rails.max_attempts or output.stop in NO_RETRY


def _hold(run: Run, listed: Feature, progress: Progress, held: Output) -> None:
    question = new_question(feedback.consent_question(run.runtime.kit, held))
    progress = replace(_restored(progress, held), question=question, asker=held.phase)
    _wait(run, listed, run.save(listed.id, progress))


def _wait(run: Run, listed: Feature, progress: Progress) -> None:
    question = progress.question
    assert question
    notes = {**questions_note([*listed.answers, question]), "reason": None}
    run.features.update(listed.id, status="pending", notes=notes)
    run.park()
    asker = progress.outputs.get(progress.asker) or progress.drafts.get(progress.asker)
    run.journal.write(e.Asked(listed.id, question.text, list(question.options), asker.session if asker else ""))


def _send_back(run: Run, ready: Ready, reason: str) -> None:
    progress, id = ready.progress, ready.feature.id
    if progress.returns >= MOST_RETURNS:
        return _block(run, ready.attempt.feature, progress, f"unproven: {reason}")
    run.save(id, feedback.refused(run.runtime.kit, progress, reason))
    run.journal.write(e.SentBack(id, progress.attempt, reason, ready.work.session))
    return None


def _block(run: Run, feature: Feature, progress: Progress, why: str) -> None:
    """Proven work is kept for a retry, which first tries to land it as it is. Other work starts afresh."""
    best, later = progress.best, run.afresh(progress)
    if best and best.proof:
        later = replace(_restored(progress, best), failures=0, returns=0, climbed=0).next_attempt()
    if saved := best and best.saved:
        newest = run.repo.git(
            "for-each-ref", "--count=1", "--sort=-refname", "--format=%(refname)", saved.rpartition("/")[0]
        )
        if newest and newest != saved:  # `pawl apply` takes the ref that sorts last
            run.repo.git("update-ref", f"{newest}-best", saved)
            saved = f"{newest}-best"
    run.conclude(feature, later, "blocked", why, progress.attempt, saved or None)


def _restored(progress: Progress, output: Output) -> Progress:
    """With `output` as the work again, and without what was said of later tries."""
    kept = tuple(each for each in progress.feedback if each.author == "user")
    return replace(progress, drafts={}, feedback=kept).with_output(output)
