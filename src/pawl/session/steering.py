"""What a session hears from the user while it works: the messages of `pawl tell`."""

import time

from pawl.core.events import Received, Told
from pawl.session import inbox
from pawl.session.runtime import Runtime
from pawl.session.session import Session


def hear_user(session: Session) -> None:
    """An engine calls this before each step. Each of a feature's conversations gets each of its messages once."""
    feature = session.assignment.feature
    if _owns_the_work(session):
        take_messages(session.runtime, feature)
    for message in session.journal.all(Received):
        key = f"message:{message.id}"
        if (message.kind, message.feature) == ("message", feature) and key not in session.state.kept:
            sent = time.strftime("%H:%M:%S", time.localtime(message.time))
            session.record(Told(session.kit.prompt("user_message", time=sent, text=message.text), key))


def has_message(session: Session) -> bool:
    return _owns_the_work(session) and bool(messages_for(session.runtime, session.assignment.feature))


def messages_for(runtime: Runtime, feature: str) -> list[inbox.Item]:
    """Those that still wait. One that names no feature is for whichever comes next."""
    return [item for item in inbox.waiting(runtime.kit.root, "message") if item.feature in ("", feature)]


def take_messages(runtime: Runtime, feature: str) -> None:
    for item in messages_for(runtime, feature):
        inbox.take(runtime.kit.root, item._replace(feature=feature), runtime.journal)


def _owns_the_work(session: Session) -> bool:
    """A reviewer or a helper cannot act on a message, so it leaves the inbox to the session that can."""
    given = session.assignment
    return bool(given.feature) and (given.final if given.parent else given.role in ("tests", "build"))
