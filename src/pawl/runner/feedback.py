"""Taking in what a feature has to hear, and sending its work back to the phase that can act on it."""

from collections.abc import Iterable
from dataclasses import replace

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.wording import Wording, changes
from pawl.kit.load import Kit
from pawl.runner.progress import BUILD, START, TESTS, Feedback, Output, Progress, send_back
from pawl.session.steering import message_notes
from pawl.workspace.git import Repo

LONGEST_QUESTION = 1500  # characters; it is committed with the list


def hear(kit: Kit, repo: Repo, progress: Progress, feature: Feature, wording: Wording) -> Progress:
    """Take in what the list says that `progress` has not heard: an answer, a rejection, or other words."""
    progress = _without_deleted_work(repo, progress)
    for number, answered in enumerate(feature.answers):
        answer = Feedback(f"answer:{number}", "answer", "user", kit.prompt("answered"))
        if any(each.id == answer.id for each in progress.feedback):
            continue
        if not progress.question or progress.question.text != answered.text:
            progress = progress.with_feedback([replace(answer, is_heard=True)])  # the description has it
        elif not (held := progress.outputs.get(progress.asker)):
            progress = send_back(progress, progress.asker, answer).next_round()
        elif answered.is_yes:
            progress = replace(progress, question=None).with_feedback([replace(answer, is_heard=True)])
        else:
            refusal = replace(answer, text=kit.prompt("not_accepted", answer=answered.answer))
            to = TESTS if held.questions and held.tests else held.phase
            progress = replace(send_back(progress, to, refusal), failures=0, best=None).next_round()
    if feature.feedback:
        progress = progress.with_feedback([Feedback(f"rejection:{len(feature.feedback)}", "rejection", "user", "")])
    if progress.wording and progress.wording != wording:
        return edited(kit, repo, progress, wording)
    return replace(progress, wording=wording)


def edited(kit: Kit, repo: Repo, progress: Progress, wording: Wording) -> Progress:
    """All of the work becomes drafts, to be looked at again under the new words."""
    if progress.begun and progress.begun.saved and repo.resolve(progress.begun.saved):
        progress = progress.with_draft(progress.begun)
    text = kit.prompt("revised", changes="\n\n".join(changes(dict(progress.wording), wording)))
    progress = send_back(progress, START, Feedback(f"edit:{progress.attempt}", "edit", "user", text))
    drafts = {phase: replace(each, stop="revised", no_test=False) for phase, each in progress.drafts.items()}
    return replace(progress, wording=wording, drafts=drafts, failures=0, best=None).next_attempt()


def refused(kit: Kit, progress: Progress, reason: str) -> Progress:
    """Proven work could not land. That is no failure, so it stays on its rung."""
    text = kit.prompt("sent_back", reason=clip(reason, 3000))
    progress = send_back(progress, BUILD, Feedback(f"refusal:{progress.attempt}", "refusal", "pawl", text))
    return replace(progress, failures=0, returns=progress.returns + 1).next_attempt()


def unheard(kit: Kit, progress: Progress) -> Progress:
    """Proven work has yet to hear something."""
    waits = Feedback(f"unheard:{progress.attempt}", "refusal", "pawl", kit.prompt("message_waits"))
    return replace(send_back(progress, BUILD, waits), failures=0).next_attempt()


def failed(progress: Progress, phase: str, lesson: str) -> Progress:
    failure = Feedback(f"failure:{progress.attempt}", "failure", "pawl", lesson)
    progress = send_back(progress, phase, failure, keep_draft=False)
    return replace(progress, failures=progress.failures + 1, climbed=progress.climbed + 1).next_attempt()


def disputed(progress: Progress, draft: Output) -> Progress:
    objection = Feedback(f"dispute:{progress.attempt}", "dispute", "model", draft.message)
    return send_back(progress.with_draft(draft), TESTS, objection).next_round()


def overtaken(progress: Progress) -> Progress:
    conflict = Feedback(f"conflict:{progress.attempt}+{progress.round}", "conflict", "pawl", "")
    return send_back(progress, TESTS, conflict).next_round()


def with_messages(kit: Kit, journal: Journal, progress: Progress, feature: str) -> Progress:
    """Sessions take messages from the inbox themselves, so that the next step hears them."""
    notes = message_notes(kit, journal, feature)
    return progress.with_feedback(Feedback(note.key, "message", "user", note.text) for note in notes)


def heard(progress: Progress, told: Iterable[e.Told]) -> Progress:
    """A builder's session has ended. It was given all the feedback, but for messages that came too late."""
    keys = {each.key for each in told}
    items = [
        replace(each, is_heard=True) if each.kind != "message" or each.id in keys else each
        for each in progress.feedback
    ]
    return replace(progress, feedback=tuple(items))


def consent_question(kit: Kit, output: Output) -> str:
    """What the user has to say yes to before this work may land. Empty if nothing."""
    reasons = clip("\n".join(f"- {doubt}" for doubt in output.doubts), LONGEST_QUESTION)
    return "\n\n".join([*([kit.prompt("doubted", reasons=reasons)] if reasons else []), *output.questions])


def _without_deleted_work(repo: Repo, progress: Progress) -> Progress:
    """The user may delete saved refs. What they held is then done again."""

    def exists(output: Output) -> bool:
        return all(map(repo.resolve, filter(None, [output.saved, output.on, output.tests])))

    if all(map(exists, [*progress.outputs.values(), *progress.drafts.values()])):
        return progress
    sealed = {each.phase: each for each in progress.sealed}
    return replace(progress, outputs=sealed, drafts={}, best=None).next_round()
