"""A journal read as thought, action, observation."""

import textwrap
from collections.abc import Iterable, Iterator

from pawl.core import events as e
from pawl.report.activity import CONTAINERS, SLOW, label
from pawl.report.words import arguments, duration, excerpt, rung

ANY = "*"


def of_feature(events: Iterable[e.Event], feature: str) -> Iterator[e.Event]:
    sessions = {f"{feature}#slice"}
    for event in events:
        own = getattr(event, "feature", "") == feature
        if own and event.session:
            sessions.add(event.session)
        if own or event.session in sessions:
            yield event


def of_tool(events: Iterable[e.Event], tool: str) -> Iterator[e.Event]:
    """Its calls, their results, and what guards did in between."""
    inside: dict[str, bool] = {}  # by session
    for event in events:
        if isinstance(event, e.ToolCalled):
            inside[event.session] = event.name == tool
        if inside.get(event.session) and isinstance(event, e.ToolCalled | e.Guarded | e.ToolFinished):
            yield event
        if isinstance(event, e.ToolFinished | e.SessionEnded):
            inside[event.session] = False


def of_guard(events: Iterable[e.Event], guard: str) -> Iterator[e.Event]:
    """Each time it stepped in, after the call that it was about."""
    calls: dict[str, e.ToolCalled] = {}
    for event in events:
        if isinstance(event, e.ToolCalled):
            calls[event.session] = event
        elif isinstance(event, e.ToolFinished | e.SessionEnded):
            calls.pop(event.session, None)
        elif isinstance(event, e.Guarded) and guard in (event.guard, ANY):
            if event.session in calls:
                yield calls.pop(event.session)
            yield event


class Reader:
    """Heads each stretch of a session with its name, and indents a sub-agent under its parent."""

    def __init__(self) -> None:
        self.depths: dict[str, int] = {}
        self.roles: dict[str, str] = {}
        self.last = ""
        self.flagged = ""  # the latest flag's text, which the model is then told

    def track_sessions(self, events: Iterable[e.Event]) -> Iterator[e.Event]:
        """Pass events on, noting their sessions before a filter can drop that."""
        for event in events:
            if isinstance(event, e.SessionStarted):
                self.depths[event.session] = self.depths.get(event.parent, -1) + 1
                self.roles[event.session] = f" ({event.role})"
            yield event

    def read(self, event: e.Event) -> str:
        if isinstance(event, e.Guarded):
            self.flagged = event.text
        elif isinstance(event, e.Told) and event.text == self.flagged:
            return ""
        parts = [describe(event)]
        if event.session not in ("", self.last) and (parts[0] or isinstance(event, e.SessionStarted)):
            self.last = event.session
            parts.insert(0, f"\n== {event.session}{self.roles.get(event.session, '')} ==")
        return textwrap.indent("\n".join(filter(None, parts)), "    " * self.depths.get(event.session, 0))


def describe(event: e.Event) -> str | None:
    match event:
        case e.RunStarted():
            return f"pawl {event.command} with {event.model}"
        case e.SessionStarted() if event.images:
            return _entry("Shown", "\n".join(ref["caption"] or ref["file"] for ref in event.images))
        case e.ModelReplied():
            summary = "\n".join(block.get("thinking") or "" for block in event.content).strip()  # the service's own
            said = {"Thinking": summary, "Said": event.text}
            said["No call"] = "Nothing in this reply could be run." if event.problem else ""
            return "\n".join(_entry(name, text) for name, text in said.items() if text) or None
        case e.SliceLent():
            return _entry("Worker", f"Lent ${float(event.reserved):.2f}.")
        case e.ModelFailed() if event.error:
            return _entry("Service", event.error)
        case e.ToolCalled():
            action = f"{event.name} {arguments(event.arguments)}"
            return f"{_entry('Thought', event.reasoning)}\n{_entry('Action', action)}"
        case e.ToolFinished():
            return _entry("Failed" if event.is_error else "Observation", event.text)
        case e.Guarded():
            return _entry("Guard", f"{event.guard} ({event.action}): {event.text}")
        case e.SpanStarted() if event.expected >= SLOW:
            return _entry("Running", f"{label(event)}, which took {duration(event.expected)} last time")
        case e.SpanEnded() if event.seconds >= SLOW and event.kind not in CONTAINERS:
            return _entry("Took", f"{label(event)}: {duration(event.seconds)}")
        case e.Restarted() if event.summary:
            return _entry("Summarised", event.summary)
        case e.Notice():
            return _entry("Runner", event.text)
        case e.SessionEnded():
            return _entry("Stop", f"{event.stop}: {event.message}")
        case e.AttemptStarted() if event.rung:
            return _entry("Attempt", f"{event.feature}: {rung(event)}")
        case e.Answered():
            return _entry("Answer", f"{event.feature}: {event.answer}")
        case e.Told() if event.key.startswith("message:"):
            return _entry("You", event.text.partition("\n\n")[2] or event.text)
        case e.Told() if not event.key:  # one with a key is standing guidance, such as a rule
            return _entry("Told", event.text)
        case e.Revised():
            return _entry("Revised", f"You changed {event.feature}, so its work is looked at again.")
        case e.SentBack():
            return _entry("Sent back", event.reason)
        case e.FeatureEnded():
            return _entry("Feature", f"{event.feature} is {event.status}. {event.commit or event.reason}")
        case e.RunEnded():
            return _entry("Exit", f"{event.code} {event.message}")
    return None


def _entry(heading: str, text: str) -> str:
    return f"{heading:<12}" + textwrap.indent(excerpt(text), " " * 12).lstrip()
