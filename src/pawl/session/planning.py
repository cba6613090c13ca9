"""`architecture: plan-and-execute`: two steps without tools, a plan before the work and a critique before its claim."""

from pawl.core.events import ToolFinished
from pawl.core.hooks import Note
from pawl.core.text import clip
from pawl.core.tools import Call
from pawl.session.asking import ask
from pawl.session.session import Session

LONGEST = 4000  # characters of either, since both are carried through every compaction
HELD = "This does not count yet: critique your work first."


def holds(session: Session, call: Call) -> bool:
    """Answer a claim in place of running it, if no critique has come before it."""
    held = call.name == "complete_task" and _lacks(session, "critique")
    if held:
        session.record(ToolFinished(call.id, HELD, is_error=False))
    return held


def owed(session: Session) -> str | None:
    if _lacks(session, "plan"):
        return "plan"
    claimed = any(call.name == "complete_task" for call, _ in session.state.history)
    return "critique" if claimed and _lacks(session, "critique") else None


def think(session: Session, about: str) -> None:
    """An empty reply leaves it owed, until a cap ends the session."""
    session.tell(Note(session.kit.prompt(f"{about}_ask")))
    if text := ask(session, summary=True).strip():
        session.tell(Note(session.kit.prompt(f"{about}_kept", text=clip(text, LONGEST)), key=about))


def _lacks(session: Session, key: str) -> bool:
    """A sub-agent's job is one step of its parent's plan, and needs none of its own."""
    planned = session.runtime.settings["architecture"] == "plan-and-execute" and session.task.final
    return planned and key not in session.state.kept
