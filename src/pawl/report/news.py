"""The events that the user should not miss, worded once for the live view and for plain lines."""

from typing import Literal, NamedTuple

from pawl.core import events as e
from pawl.report.words import clock_time, one_line


class News(NamedTuple):
    kind: Literal["warning", "setback", "steering"]
    words: str
    feature: str = ""  # without one, it is about the event's session


def news_of(event: e.Event) -> News | None:
    match event:
        case e.Guarded(action="flag"):
            return News("warning", one_line(event.text, 400))
        case e.ModelFailed() if event.wait:
            return News("setback", f"{one_line(event.error)} Trying again in {event.wait:.0f} s.")
        case e.Paused():
            return News("setback", f"{one_line(event.reason)} Sleeping until {clock_time(event.until)}.")
        case e.ModelReplied() if event.problem:
            return News("setback", f"Its reply ran no call, and it was told: {one_line(event.problem, 200)}")
        case e.SessionEnded(stop=stop) if stop not in ("done", "asked", "revised"):
            return News("setback", f"{stop}: {one_line(event.message, 200)}")
        case e.Answered():
            return News("steering", f"has its answer: {one_line(event.answer, 200)}", event.feature)
        case e.Received(kind="message"):
            return News("steering", f"gets your message: {one_line(event.text)}", event.feature)
        case e.Received(kind="stop"):
            return News("steering", "Stopping after the features that are under way, as you asked.")
        case e.Revised():
            return News("steering", "you changed it, so its work is looked at again", event.feature)
        case e.SentBack(for_message=True):
            return News("steering", "passed, and goes back to the agent for your message", event.feature)
        case e.SentBack():
            return News("setback", "could not land, and goes back to the agent", event.feature)
    return None
