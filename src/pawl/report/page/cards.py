"""A card for each feature: what the list says of it, and what this run did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from pawl.core import events as e
from pawl.core.images import Image
from pawl.core.journal import Journal
from pawl.features.feature import Feature
from pawl.report.flags import severity_rank
from pawl.report.page.changes import Change

MOST_PICTURE_BYTES = 30_000_000


@dataclass
class FeatureSession:
    """One session on a feature. Its sub-agents' steps count as its own."""

    id: str
    role: str
    steps: int = 0
    ended: e.SessionEnded | None = None


@dataclass(eq=False)
class Card:
    feature: Feature
    anchor: str  # an id can be any text, so links go by position
    status: str
    reason: str = ""
    commit: str | None = None
    saved: str | None = None
    change: Change | None = None
    landed: e.Committing | None = None  # it has in full the lists that a message cuts short
    cost: Decimal = Decimal(0)
    failure: str = ""  # its last failed call
    sessions: list[FeatureSession] = field(default_factory=list)
    flags: list[e.Guarded] = field(default_factory=list)
    pictures: list[Image] = field(default_factory=list)  # the mock-ups, then the screenshots
    pictures_left_out: int = 0
    after: list["Card"] = field(default_factory=list)
    before: list["Card"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.feature.id

    @property
    def steps(self) -> int:
        return sum(session.steps for session in self.sessions)

    @property
    def proof(self) -> str:
        recorded = [each.ended.proof for each in self.sessions if each.ended and self.commit]
        return next(filter(None, self.trailer("Proof", *recorded, self.reason)), "done")

    @property
    def evidence(self) -> list[str]:
        return self.landed.evidence if self.landed and self.commit else list(self.feature.evidence)

    @property
    def checks(self) -> list[str]:
        return self.trailer("Check", *filter(None, [self.feature.check]))

    @property
    def stages(self) -> str:
        return ", ".join(self.trailer("Stages"))

    @property
    def test_changes(self) -> list[str]:
        return (self.landed.test_changes if self.landed and self.commit else []) or self.trailer("Test-Change")

    @property
    def tested_by_model(self) -> bool:
        return any(self.trailer("Evidence-By", self.feature.notes.get("evidence_by", "")))

    def trailer(self, key: str, *otherwise: str) -> list[str]:
        """Prefer the commit's trailers, since the list may have been edited."""
        return (self.change.trailers if self.change else {}).get(key) or list(otherwise)

    def holds_up(self) -> list["Card"]:
        """All that waits for it, directly or not."""
        found = [self]
        for card in found:
            found += [each for each in card.before if each not in found and each.status != "done"]
        return found[1:]


def build_cards(journal: Journal, features: Sequence[Feature]) -> dict[str, Card]:
    """By id, in the list's order. A feature that has since left the list keeps its card."""
    listed = {feature.id: feature for feature in features}
    named = [id for start in journal.all(e.RunStarted) for id in start.features]
    named += [attempt.feature for attempt in journal.all(e.AttemptStarted)]  # a pull request's later rounds
    cards = {}
    for number, id in enumerate(dict.fromkeys([*listed, *named]), 1):
        feature = listed.get(id) or Feature(id)
        cards[id] = Card(feature, f"feature-{number}", feature.status, str(feature.notes.get("reason") or ""))
    for card in cards.values():
        card.after = [cards[id] for id in card.feature.depends_on]
        for earlier in card.after:
            earlier.before.append(card)
    _replay(journal, cards)
    for card in cards.values():
        card.status = "waiting" if card.feature.question else card.status
        if card.commit:
            card.flags += _raised_earlier(card)
        card.flags.sort(key=lambda each: severity_rank([each.flag]))
    return cards


def _raised_earlier(card: Card) -> list[e.Guarded]:
    """Work that waited was flagged by another run than the one that landed it."""
    seen = {each.flag for each in card.flags}
    reasons = [(flag, text) for flag, texts in card.feature.reasons.items() if flag not in seen for text in texts]
    return [e.Guarded("", "flag", text, flag) for flag, text in reasons]


def add_pictures(journal: Journal, cards: Iterable[Card]) -> None:
    """Those of the last work that passed, for as long as the page stays small enough to open."""
    room = MOST_PICTURE_BYTES
    for card in cards:
        passed = [each.ended for each in card.sessions if each.ended and each.ended.proof]
        refs = [*passed[-1].mockups, *passed[-1].images] if passed else []
        card.pictures = journal.images.load(refs) if room > 0 else []
        card.pictures_left_out = len(refs) - len(card.pictures)
        room -= sum(len(image.data) for image in card.pictures)


def _replay(journal: Journal, cards: Mapping[str, Card]) -> None:
    owners: dict[str, tuple[Card, FeatureSession]] = {}  # by session
    for event in journal.events:
        match event:
            case e.SessionStarted() if event.parent in owners:
                owners[event.session] = owners[event.parent]
            case e.SessionStarted() if event.feature in cards:
                session = FeatureSession(event.session, event.role)
                owners[event.session] = cards[event.feature], session
                cards[event.feature].sessions.append(session)
            case e.FeatureEnded() if event.feature in cards:
                card = cards[event.feature]
                if event.status == "done" or card.feature.status != "done":  # else a later run has finished it
                    card.status, card.reason, card.commit = event.status, event.reason, event.commit
                    card.saved = None if event.commit else event.saved or card.saved
            case e.Committing() if event.feature in cards:
                cards[event.feature].landed = event
            case e.Rewritten():
                for card in cards.values():
                    card.commit = event.commits.get(card.commit or "", card.commit)
            case e.Guarded() if event.feature in cards:
                cards[event.feature].flags.append(event)
            case _ if owner := owners.get(event.session.removesuffix(e.SIDE)):
                _take(*owner, event)


def _take(card: Card, session: FeatureSession, event: e.Event) -> None:
    match event:
        case e.ModelReplied():
            session.steps += 1
            card.cost += Decimal(event.cost)
        case e.ToolFinished(is_error=True):
            card.failure = event.text
        case e.Guarded(action="flag") if event.flag != "approval":  # the queue itself says which still wait
            card.flags.append(event)
        case e.SessionEnded() if event.session == session.id:
            session.ended = event
            card.saved = event.saved or card.saved
