"""A journal read as thought, action, observation."""

import json
import textwrap

from pawl.core import events as e
from pawl.core.redact import redact
from pawl.core.text import clip

SHOWN = 800  # characters of one result


def describe(event: e.Event) -> str | None:
    match event:
        case e.RunStarted():
            return f"pawl {event.command} with {event.model}"
        case e.SessionStarted():
            return f"\n== {event.session} ({event.role}) =="
        case e.ModelReplied() if event.text:
            return _entry("Said", event.text)
        case e.ModelFailed() if event.error:
            return _entry("Service", event.error)
        case e.ToolCalled():
            action = f"{event.name} {json.dumps(event.arguments, ensure_ascii=False)}"
            return f"{_entry('Thought', event.reasoning)}\n{_entry('Action', action)}"
        case e.ToolFinished():
            return _entry("Failed" if event.is_error else "Observation", event.text)
        case e.Guarded():
            return _entry("Guard", f"{event.guard} ({event.action}): {event.text}")
        case e.Notice():
            return _entry("Runner", event.text)
        case e.SessionEnded():
            return _entry("Stop", f"{event.stop}: {event.message}")
        case e.SentBack():
            return _entry("Sent back", event.reason)
        case e.FeatureEnded():
            return _entry("Feature", f"{event.feature} is {event.status}. {event.commit or event.reason}")
        case e.RunEnded():
            return _entry("Exit", f"{event.code} {event.message}")
    return None


def _entry(label: str, text: str) -> str:
    return f"{label:<12}" + textwrap.indent(clip(redact(text).strip(), SHOWN), " " * 12).lstrip()
