"""What a session hears from the user while it works: a message, or that its feature has changed."""

import time

from pawl.core.errors import Ended
from pawl.core.events import Received, Told
from pawl.core.journal import Journal
from pawl.session import inbox
from pawl.session.runtime import Runtime
from pawl.session.session import Session


def hear_user(session: Session) -> None:
    """An engine calls this before each step. Each of a feature's conversations gets each of its messages once."""
    feature = session.assignment.feature
    if _owns_the_work(session):
        if feature in session.runtime.outdated:
            raise Ended("revised", "The user has changed this feature.")
        take_messages(session.runtime, feature)
    for key, message in _received(session.journal, feature).items():
        if key not in session.state.kept:
            sent = time.strftime("%H:%M:%S", time.localtime(message.time))
            session.record(Told(session.kit.prompt("user_message", time=sent, text=message.text), key))


def has_news(session: Session) -> bool:
    runtime, feature = session.runtime, session.assignment.feature
    return _owns_the_work(session) and (feature in runtime.outdated or has_unheard_message(runtime, feature))


def has_unheard_message(runtime: Runtime, feature: str) -> bool:
    told = {each.key for each in runtime.journal.all(Told)}
    return bool(_waiting(runtime, feature) or _received(runtime.journal, feature).keys() - told)


def take_messages(runtime: Runtime, feature: str) -> None:
    for item in _waiting(runtime, feature):
        inbox.take(runtime.kit.root, item._replace(feature=feature), runtime.journal)


def _waiting(runtime: Runtime, feature: str) -> list[inbox.Item]:
    """A message that names no feature is for whichever comes next."""
    return [item for item in inbox.waiting(runtime.kit.root, "message") if item.feature in ("", feature)]


def _received(journal: Journal, feature: str) -> dict[str, Received]:
    """By the key under which a session keeps each."""
    messages = [each for each in journal.all(Received) if (each.kind, each.feature) == ("message", feature)]
    return {f"message:{each.id}": each for each in messages}


def _owns_the_work(session: Session) -> bool:
    """A reviewer or a helper cannot act on a message, so it leaves the inbox to the session that can."""
    given = session.assignment
    return bool(given.feature) and (given.final if given.parent else given.role in ("tests", "build"))
