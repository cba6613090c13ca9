"""A run as it happens, in plain lines: one for each step, with its tool, its reason and the running cost."""

from collections import Counter
from decimal import Decimal

from pawl.core import events as e
from pawl.core.redact import redact

ROLES = {"build": "building", "tests": "writing its tests", "land": "landing", "plan": "planning"}


class Progress:
    def __init__(self) -> None:
        self.spent = Decimal(0)
        self.steps: Counter[str] = Counter()
        self.scripted = False

    def line(self, event: e.Event) -> str | None:
        match event:
            case e.RunStarted():
                self.spent = Decimal(event.spent)
                return f"{event.model}, under a ceiling of ${event.rails['max_cost_usd']:.2f}"
            case e.Notice():
                return event.text
            case e.SessionStarted():
                return f"{event.session}: {ROLES.get(event.role, 'working')}"
            case e.ModelReplied():
                self.spent += Decimal(event.cost)
                self.steps[event.session] += 1
                if event.scripted and not self.scripted:
                    self.scripted = True
                    return "  The model is scripted."
            case e.ModelFailed():
                self.spent += Decimal(event.cost)
                return f"  {one_line(event.error)} Trying again in {event.wait:.0f} s." if event.wait else None
            case e.ToolCalled():
                return (
                    f"{self.steps[event.session]:>4} ${self.spent:<7.4f} {event.name:<14} {one_line(event.reasoning)}"
                )
            case e.ToolFinished(is_error=True):
                return f"{'':<14}failed: {one_line(event.text)}"
            case e.Guarded(action="flag"):
                return f"  warning: {one_line(event.text, 400)}"
            case e.Restarted(summary=summary) if summary:
                return "  The conversation was summarised to make room."
            case e.SessionEnded(stop=stop) if stop != "done":
                return f"  {event.stop}: {one_line(event.message, 200)}"
            case e.SentBack():
                return f"{event.feature}: could not land, and goes back to the agent"
            case e.FeatureEnded():
                return f"{event.feature}: {event.status} {(event.commit or '')[:8]}".rstrip()
        return None


def one_line(text: str, width: int = 90) -> str:
    """Redacted before it is cut, since half a key would no longer be recognised."""
    line = " ".join(redact(text[: width * 20]).split())
    return line if len(line) <= width else line[: width - 1] + "…"
