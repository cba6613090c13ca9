"""A refusal ends its session, and each session above it, which could otherwise ask again in other words."""

from pawl.core.errors import Ended
from pawl.core.events import Refused
from pawl.models.refusals import Refusal, describe
from pawl.session.session import Session

OWN_PROMPT = "reasoning_extraction"  # the category that faults how the model is asked, whatever the task
MEND_PROMPT = (
    "Something that the model is sent reads as a request for its private reasoning. Look in your prompts, skills, "
    "rules, tools and agents, and in the task. If none of them asks for that, report it as a bug in Pawl."
)


def refused(session: Session, refusal: Refusal) -> Ended:
    """Record it, and return the session's end."""
    event = Refused(refusal.category, refusal.explanation, session.assignment.feature)
    return _ending(session.record(event))


def end_if_refused(session: Session, child: str) -> None:
    if event := session.journal.last(Refused, child):
        raise refused(session, Refusal(event.category, event.explanation))


def stay_refused(session: Session) -> None:
    """A session that was stopped before it could close must not send its request again."""
    if event := session.journal.last(Refused, session.id):
        raise _ending(event)


def _ending(event: Refused) -> Ended:
    """For a feature's session this sets no exit code: the runner decides whether the run stops."""
    message = describe(event.category, event.explanation)
    if event.category == OWN_PROMPT and not event.feature:
        return Ended("refused", f"{message}\n{MEND_PROMPT} Then ask again with --new.", exit_code=4)
    return Ended("refused", message)
