"""The features and their tickets, as the forge has them."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.delivery import texts
from pawl.delivery.remote import Remote
from pawl.delivery.ticket import Json, Ticket
from pawl.features.current import list_at
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.question import read_questions
from pawl.forge.connect import address_of, take_token
from pawl.forge.forge import Forge
from pawl.forge.gitea import Gitea
from pawl.forge.github import GitHub
from pawl.kit.load import Kit
from pawl.workspace.git import Repo
from pawl.workspace.places import requests_file

REMOTE = "origin"


class Tracker:
    def __init__(self, kit: Kit, tell: Callable[[str], None]) -> None:
        self.kit, self.settings, self.repo, self.tell = kit, kit.settings["forge"], Repo(kit.root), tell
        if not (url := self.repo.git("config", f"remote.{REMOTE}.url", check=False)):
            raise PawlError(f"There is no remote called {REMOTE}.", "Add it, or set `deliver: branch`.")
        token = take_token(address := address_of(url, self.settings))
        self.forge: Forge = (GitHub if address.kind == "github" else Gitea)(address, token)
        self.can_write = cache(self.forge.can_write)
        self.base: str = self.settings["base"] or self.forge.default_branch()
        self.remote = Remote(self.repo, REMOTE, token)
        self.remote.fetch(self.base)
        self.tickets = self.remote.tickets()
        name = kit.settings["feature_list"]
        lists = list_at(self.repo, name, self.remote.tip(self.base)), FeatureList(kit.root / name)
        self.listed: dict[str, Feature] = {}  # the base's, and then those that only the user has
        for feature in [each for listed in lists for each in listed.in_order()]:
            self.listed.setdefault(feature.id, feature)

    def features(self) -> list[Feature]:
        """The listed ones, and then the issues."""
        issues = sorted((each for each in self.tickets.values() if each.issue), key=lambda each: each.issue)
        unlisted = [each for each in issues if each.id not in self.listed]
        return [*self.listed.values(), *(Feature(each.id, each.title, each.description) for each in unlisted)]

    def ticket(self, feature: Feature) -> Ticket:
        """A feature that has ended, and that the list now words otherwise, begins again."""
        known, new = self.tickets.get(feature.id), Ticket(feature.id, feature.description, feature.title)
        if not known or known.issue or known.description == feature.description or known.has_request:
            return known or new
        return new if known.status == "done" else replace(new, spent=known.spent, rounds=known.rounds)

    def status(self, feature: Feature) -> str:
        if feature.status in ("done", "skipped") or (feature.id not in self.tickets and feature.status == "blocked"):
            return feature.status
        return "waiting" if feature.question and feature.id not in self.tickets else self.ticket(feature).status

    def save(self, ticket: Ticket, commit: str = "") -> None:
        if commit or _plain(ticket) != _plain(self.tickets.get(ticket.id)):
            self.remote.push(ticket, commit)
            self.tickets[ticket.id] = ticket

    def publish(self, ticket: Ticket) -> None:
        """Make the forge show what the ticket says. After a kill or an outage, this goes on where it stopped."""
        if ticket.has_request:
            ticket = self._with_request(ticket)
        if ticket.outbox and (number := ticket.number or ticket.issue):
            posted = {found[1] for each in self.forge.comments(number) if (found := texts.MARK.search(each.text))}
            for key in [key for key in ticket.outbox if key not in posted]:
                self.forge.comment(number, texts.marked(key, ticket.outbox[key]))
        self.save(replace(ticket, outbox={}))

    def write_rows(self) -> None:
        """For `pawl status`, which asks no forge."""
        rows: dict[str, Json] = {}
        for feature in self.features():
            ticket = self.ticket(feature)
            question = next((each.text for each in read_questions(list(ticket.questions)) if not each.answer), None)
            rows[feature.id] = {"title": feature.title, "status": self.status(feature)}
            if feature.id in self.tickets:
                flags = sorted({kind for kind, _ in ticket.work.get("flags", ())})
                rows[feature.id] |= {"pull_request": ticket.url or None, "reason": ticket.reason or None}
                rows[feature.id] |= {"question": question, "flags": flags}
        write_atomic(requests_file(self.repo.root), json.dumps(rows).encode())

    def _with_request(self, ticket: Ticket) -> Ticket:
        is_draft, branch = ticket.status == "waiting" or bool(ticket.draft), self.remote.branch_of(ticket.id)
        shown = hashlib.sha256(json.dumps([ticket.base, texts.body(ticket, ""), is_draft]).encode()).hexdigest()
        if shown == ticket.shown:
            return ticket
        request = self.forge.request(ticket.number) if ticket.number else self.forge.request_from(branch, ticket.base)
        if request and not ticket.number and request.state != "open" and request.head != self.remote.tip(branch):
            request = None  # it is from an earlier use of the branch
        if not request:
            body = texts.body(ticket, texts.template(self.repo, ticket.fork))
            request = self.forge.open_request(branch, ticket.base, ticket.title, body, is_draft)
        elif request.state == "open":
            self.forge.edit_request(request, ticket.base, texts.body(ticket, request.body), is_draft)
        return replace(ticket, number=request.number, url=request.url, shown=shown)


def _plain(ticket: Ticket | None) -> str:
    """So that a list equals a tuple."""
    return json.dumps(ticket and vars(ticket))
