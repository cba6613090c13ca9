"""Delivery by pull request: the runner builds one round after another, each on its own commit."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace

from pawl.core.errors import PawlError
from pawl.core.events import Rewritten
from pawl.delivery import outcomes, texts
from pawl.delivery.claim import Claim, over_ceiling
from pawl.delivery.remote import Moved
from pawl.delivery.reviews import reviews_of, with_review
from pawl.delivery.rounds import Round, finished_work, fork_of, lay_out, next_kind, target_of
from pawl.delivery.ticket import Ticket
from pawl.delivery.tracker import Tracker
from pawl.features.feature import Feature
from pawl.runner import learning
from pawl.runner.progress import Progress
from pawl.runner.revisions import as_written
from pawl.runner.run import Options, Run
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts


class RequestRun(Run):
    """`tracker` has just read the forge. The user's branch and list are never changed."""

    def __init__(self, tracker: Tracker, runtime: Runtime, options: Options, checkouts: Checkouts) -> None:
        super().__init__(runtime, options._replace(only=()), checkouts)
        self.tracker, self._only = tracker, options.only
        if unknown := set(self._only).difference(each.id for each in tracker.features()):
            raise PawlError(f"There is no feature `{min(unknown)}`.", "`pawl status` lists them.")
        self._claim: Claim | None = None
        self._round: Round | None = None
        self._pushed: dict[str, str] = {}  # the runner's commit, and what it became
        self._had: set[tuple[str, str]] = set()  # a run gives a feature each kind of round once

    def asked_for(self) -> list[Feature]:
        if self._round:
            return [self.features.get(self._round.id)]
        features = self.tracker.features()
        return [each for each in features if (each.id in self._only if self._only else each.status != "skipped")]

    def todo(self) -> list[Feature]:
        return self.asked_for() if self._round else [each for each in self.asked_for() if self._next_round(each)]

    def exit_code(self) -> int:
        return int(any(self.tracker.status(each) not in ("done", "in_review") for each in self.asked_for()))

    def holder(self) -> str:
        return self.tracker.base

    def bases(self) -> Generator[None, None, None]:
        """Open requests come before new ones."""
        try:
            while (todo := self.todo()) and not self.is_stopping:
                self._feature = min(todo, key=lambda each: not self.tracker.ticket(each).has_request)
                if self._begin_round():
                    yield
                self._round = None
        finally:
            self._round = None
            if self._claim:
                with suppress(PawlError):  # what stopped the run is the error to show
                    self._end_round(self._claim.ticket)
            self.tracker.write_rows()

    def follow(self) -> None:
        """If a person has pushed to the branch, the work lands on top of their commit."""
        self.written = as_written(self)
        if self._claim and self._round and self._round.id not in self.concluded and not self.asked_for()[0].question:
            remote, branch = self.tracker.remote, self.tracker.remote.branch_of(self._feature.id)
            before = remote.tip(branch)
            if self._round.kind != "rebase":
                remote.fetch_branch(branch)
            if remote.tip(branch) != before:
                self._lay_out(self._claim.ticket, self._round.base)

    def advance(self, commit: str) -> None:
        """The push comes before the runner forgets the work, so that a refused one costs nothing but time."""
        assert self._claim and self._round
        progress = self.store.read(self._round.id)
        ticket, pushed = outcomes.landed(self, self.tracker, self._claim.ticket, self._round, commit, progress)
        self._end_round(ticket, pushed)
        self._pushed = {commit: pushed}
        super().advance(commit)

    def learn(self, busy: Sequence[str]) -> None:
        """Only from this round's comments. Where the remote has no kit, a request gets no file of it."""
        claim, round = self._claim, self._round
        if busy or not (claim and round) or round.kind != "mend" or round.lent or claim.ticket.draft:
            return
        for correction in learning.due(self, reviews_of(self.repo, claim.ticket)[-1:] if claim.ticket.orders else ()):
            if commit := learning.learnt_commit(self, correction, round.tip, round.id):
                claim.push(commit)
                self._lay_out(claim.ticket, round.base)
                learning.keep(self, correction)

    def park(self) -> None:
        """A round's end is pushed as it closes."""

    def close(self) -> None:
        if self._pushed:
            self.journal.write(Rewritten(self._pushed))
            self._pushed = {}
        if self._claim and self._round:
            feature, progress = self.features.get(self._round.id), self.store.read(self._round.id)
            self._end_round(*outcomes.stopped(self.tracker, self._claim.ticket, self._round, feature, progress))
        self.tracker.publish(self.tracker.tickets[self._feature.id])

    def _next_round(self, feature: Feature) -> str:
        tracker, ticket = self.tracker, self.tracker.ticket(feature)
        is_retried = feature.id in self._only and not ticket.reason.startswith("closed")
        if tracker.status(feature) not in ("pending", "in_review", *["blocked"] * is_retried) or ticket.is_taken:
            return ""
        if (
            not ticket.has_request
            and sum(t.has_request for t in tracker.tickets.values()) >= tracker.settings["max_open"]
        ):
            return ""
        kind = (target := target_of(tracker, feature)) and next_kind(tracker, ticket, target)
        return "" if (feature.id, kind) in self._had else kind

    def _begin_round(self) -> bool:
        tracker, feature = self.tracker, self._feature
        kind, ticket = self._next_round(feature), tracker.ticket(feature)
        self._had.add((feature.id, kind))
        try:
            if kind != "rebase" and (why := over_ceiling(tracker, ticket)):
                tracker.save(ticket := replace(ticket, status="blocked", reason=why).saying(texts.blocked(why)))
                tracker.publish(ticket)
                return False
            ticket = replace(ticket, status="pending", reason="", round=kind)
            if kind == "mend" and (tip := tracker.remote.tip(tracker.remote.branch_of(feature.id))):
                ticket = with_review(ticket, fork_of(tracker, ticket, tip, target_of(tracker, feature)), tip)
            self._claim = Claim(tracker, ticket, self.runtime.ledger)
        except Moved:
            self.journal.notice(f"{feature.id}: another runner has taken it.")
            return False
        self.checkouts.work_for(tracker.remote.branch_of(feature.id))
        round = self._lay_out(ticket, target_of(tracker, feature))
        self.concluded.pop(round.id, None)
        self._restore_progress(ticket, round)
        return True

    def _lay_out(self, ticket: Ticket, target: str) -> Round:
        self._round = lay_out(self.tracker, self._feature, ticket, target)
        self.features, self.last_feature = self._round.listed, self._round.start
        return self._round

    def _restore_progress(self, ticket: Ticket, round: Round) -> None:
        """This clone's own is kept where it is of the same question, since that has the held-out tests too."""
        own = self.store.read(round.id)
        if ticket.progress:
            for ref, commit in ticket.saved.items():
                self.repo.git("update-ref", ref, commit)
            progress = Progress.from_json(ticket.progress)
        elif round.kind == "rebase":
            progress = finished_work(self.tracker, ticket, round)
        else:
            return
        if not (own.question and own.question == progress.question):
            self.save(round.id, replace(progress, attempt=max(own.attempt, progress.attempt) + 1, round=0))

    def _end_round(self, ticket: Ticket, commit: str = "") -> None:
        assert self._claim
        self._claim.end(ticket, commit)
        self._claim = None
