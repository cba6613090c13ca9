"""What a session hears from the user while it works: a message, or that its feature has changed."""

import time

from pawl.core.errors import Ended
from pawl.core.events import Received, Told
from pawl.core.hooks import Note
from pawl.core.journal import Journal
from pawl.kit.load import Kit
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
    for note in (*session.assignment.messages, *message_notes(session.kit, session.journal, feature)):
        if note.key not in session.state.kept:
            session.record(Told(note.text, note.key))


def has_news(session: Session) -> bool:
    runtime, feature = session.runtime, session.assignment.feature
    unheard = {note.key for note in message_notes(session.kit, session.journal, feature)} - session.state.kept.keys()
    return _owns_the_work(session) and bool(feature in runtime.outdated or unheard or _waiting(runtime, feature))


def has_waiting_message(runtime: Runtime, feature: str) -> bool:
    return bool(_waiting(runtime, feature))


def take_messages(runtime: Runtime, feature: str) -> None:
    for item in _waiting(runtime, feature):
        inbox.take(runtime.kit.root, item._replace(feature=feature), runtime.journal)


def _waiting(runtime: Runtime, feature: str) -> list[inbox.Item]:
    """A message that names no feature is for whichever comes next."""
    return [item for item in inbox.waiting(runtime.kit.root, "message") if item.feature in ("", feature)]


def message_notes(kit: Kit, journal: Journal, feature: str) -> list[Note]:
    """Those that this run has taken from the inbox."""
    notes = []
    for each in [each for each in journal.all(Received, "") if (each.kind, each.feature) == ("message", feature)]:
        sent = time.strftime("%H:%M:%S", time.localtime(each.time))
        notes.append(Note(kit.prompt("user_message", time=sent, text=each.text), f"message:{each.id}"))
    return notes


def _owns_the_work(session: Session) -> bool:
    """A reviewer or a helper cannot act on a message, so it leaves the inbox to the session that can."""
    given = session.assignment
    return bool(given.feature) and (given.final if given.parent else not session.settings.sandbox.private)
