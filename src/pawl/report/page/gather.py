"""All that a report tells, from the journal, the list, git and the queue of approvals."""

from dataclasses import dataclass
from pathlib import Path

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal
from pawl.features.current import list_paths
from pawl.kit.settings_cache import cached_settings
from pawl.report import summary, watching
from pawl.report.flags import severity_rank
from pawl.report.page.cards import Card, add_pictures, build_cards
from pawl.report.page.changes import read_changes
from pawl.session.answers import answered_list
from pawl.session.approvals import Approval, waiting
from pawl.workspace.git import Repo
from pawl.workspace.places import git_dir, state_dir


@dataclass
class Needs:
    """What needs a person. Flags and the model's own tests are raised once, by the run in which they came about."""

    stopped: str
    approvals: list[Approval]
    waiting: list[Card]
    blocked: list[Card]
    flagged: list[tuple[Card | None, list[e.Guarded]]]
    tested_by_model: list[Card]

    def __len__(self) -> int:
        items = [*self.approvals, *self.waiting, *self.blocked, *self.flagged, *self.tested_by_model]
        return len(items) + (1 if self.stopped else 0)


@dataclass
class Report:
    project: str
    journal: Journal
    run: e.RunStarted  # the latest start, whose ceilings are the ones that held
    running: bool
    cards: list[Card]
    answer: e.SessionEnded | None  # of `pawl ask` or `pawl plan`
    needs: Needs
    notes: list[str]


def gather(root: Path, journal: Journal) -> Report:
    if not (run := journal.last(e.RunStarted)):
        raise PawlError(f"The run {journal.id} has no first event.", "Name another, or start one with `make agent`.")
    notes = list(dict.fromkeys(notice.text for notice in journal.all(e.Notice)))
    cards = _cards(root, journal, notes) if run.command == "run" else []
    answer = None if run.command == "run" else journal.last(e.SessionEnded)
    running = watching.is_running(state_dir(root), journal)
    loose = [] if cards else [each for each in journal.all(e.Guarded) if each.flag not in ("", "approval")]
    flagged = [card for card in cards if card.flags]
    flagged.sort(key=lambda card: severity_rank(each.flag for each in card.flags))
    needs = Needs(
        "" if running else _stopped(journal, answer),
        waiting(root),
        [card for card in cards if card.status == "waiting"],
        [card for card in cards if card.status == "blocked"],
        [(None, loose)] if loose else [(card, card.flags) for card in flagged],
        [card for card in cards if card.commit and card.tested_by_model],
    )
    return Report(root.name, journal, run, running, cards, answer, needs, notes)


def _cards(root: Path, journal: Journal, notes: list[str]) -> list[Card]:
    """A list that has been broken since is no reason to withhold the report."""
    path, features = "feature_list.json", []
    try:
        path = cached_settings(root)[0]["feature_list"]
        features = answered_list(root, path).in_order()
    except PawlError as error:
        notes.append(f"The board shows this run alone. {error.problem.replace(f'{root}/', '')}")
    cards = list(build_cards(journal, features).values())
    add_pictures(journal, cards)
    names = {card: name for card in cards if (name := card.commit or card.saved)}
    changes = read_changes(Repo(root), list(names.values()), list_paths(root, path)) if names and git_dir(root) else {}
    for card, name in names.items():
        card.change = changes.get(name)
    return cards


def _stopped(journal: Journal, answer: e.SessionEnded | None) -> str:
    if not isinstance(end := journal.events[-1], e.RunEnded):
        return "It was cut off, by a kill or by an error that it printed.\nRun again to carry on."
    return summary.stopped(end) or (f"{answer.stop}: {answer.message}" if answer and answer.stop != "done" else "")
