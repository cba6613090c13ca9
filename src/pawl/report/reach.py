"""Which skills, rules, memories and checks reached each feature of a run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from pawl.core import events as e
from pawl.core.journal import Journal

KINDS = ("skills", "rules", "memories", "checks")


class Reach(NamedTuple):
    kind: str
    name: str
    event: e.Event


def reaches(journal: Journal) -> Iterator[Reach]:
    """A skill counts once it is loaded. Another agent loads one with a tool of its own, or reads its file."""
    loading: dict[tuple[str, str], str] = {}  # by session and call
    for event in journal.events:
        match event:
            case e.Told() if event.key.startswith("rule:"):
                yield Reach("rules", event.key.removeprefix("rule:"), event)
            case e.Told() if event.key.startswith("skill:"):
                yield Reach("skills", event.key.removeprefix("skill:").partition("/")[0], event)
                loading = {call: name for call, name in loading.items() if call[0] != event.session}
            case e.ToolCalled(name="load_skill"):
                loading[event.session, event.id] = str(event.arguments.get("name"))
            case e.ToolCalled(name="read_file") if (path := PurePosixPath(str(event.arguments.get("path")))).match(
                "*/SKILL.md"
            ):
                loading[event.session, event.id] = path.parent.name
            case e.ToolFinished() if (name := loading.pop((event.session, event.id), "")) and not event.is_error:
                yield Reach("skills", name, event)
            case e.Recalled():
                yield from (Reach("memories", topic, event) for topic in event.topics)
            case e.SpanEnded(kind="check"):
                yield Reach("checks", event.name, event)


def by_feature(journal: Journal) -> dict[str, dict[str, list[str]]]:
    """For each feature, the names of each kind that has any."""
    features = {started.session: started.feature for started in journal.all(e.SessionStarted)}
    found: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: {kind: {} for kind in KINDS})
    for kind, name, event in reaches(journal):
        found[event.feature if isinstance(event, e.Span) else features.get(event.session, "")][kind][name] = None
    return {id: {kind: list(names) for kind, names in kinds.items() if names} for id, kinds in found.items()}
