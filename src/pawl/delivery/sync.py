"""Reading the forge: new issues, merges, failed checks and comments. It calls no model, and moves no branch."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from pawl.core.redact import for_terminal
from pawl.core.text import clip
from pawl.delivery.logs import relevant_part
from pawl.delivery.remote import Moved
from pawl.delivery.texts import MARK
from pawl.delivery.ticket import Ticket
from pawl.delivery.tracker import Tracker
from pawl.features.question import questions_note, read_questions
from pawl.forge.forge import Comment, Issue, Request
from pawl.forge.markdown import visible

CLOSES = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#{number}\b"
LONGEST_TEXT = 10_000  # characters of an issue or a comment
SAME_MOMENT = timedelta(seconds=2)  # setting a label is itself an update, which the forge may date a little later


def sync(tracker: Tracker) -> None:
    label = tracker.settings["label"]
    labelled = tracker.forge.issues(label) if label else []
    for ticket in [each for each in tracker.tickets.values() if not each.is_taken]:
        with suppress(Moved):  # another runner is doing the same
            if ticket.status != "done":
                tracker.save(_with_news(tracker, ticket.released(), {each.number for each in labelled}))
            tracker.publish(tracker.tickets[ticket.id])
    new = [each for each in labelled if each.number not in {ticket.issue for ticket in tracker.tickets.values()}]
    requests = tracker.forge.open_requests() if new else []
    for issue in new:
        if why := _why_not(tracker, issue, requests):
            tracker.tell(f"Issue #{issue.number} is not built: {why}")
            continue
        with suppress(Moved):
            tracker.save(_ticket_for(tracker, issue))
    tracker.write_rows()


def _why_not(tracker: Tracker, issue: Issue, requests: Sequence[Request]) -> str:
    closes = re.compile(CLOSES.format(number=issue.number))
    if not (issue.labeller and tracker.can_write(issue.labeller)):
        return "its label was not set by someone with write access."
    if not tracker.can_write(issue.author) and issue.updated > issue.labelled + SAME_MOMENT:
        return "it may have been edited since it was labelled. Read it, take the label off, and set it again."
    if request := next((each for each in requests if closes.search(f"{each.title}\n{each.body}")), None):
        return f"{request.url} is open for it."
    log = ("log", "--format=%h %B", f"--grep=#{issue.number}", tracker.remote.tip(tracker.base), "--")
    fix = next(filter(closes.search, tracker.repo.paths(*log)), "")
    return fix and f"commit {fix.split()[0]} says that it is fixed."


def _ticket_for(tracker: Tracker, issue: Issue) -> Ticket:
    """Its text is fixed from now on."""
    title, text = _clean(issue.title), _clean(f"{issue.title}\n\n{issue.body}")
    name = "issue" if tracker.can_write(issue.author) else "issue_of_stranger"
    description = tracker.kit.prompt(name, number=issue.number, text=text)
    return Ticket(f"issue-{issue.number}", description, " ".join(title.split()), issue.number)


def _with_news(tracker: Tracker, ticket: Ticket, labelled: set[int]) -> Ticket:
    forge = tracker.forge
    if not ticket.number:
        if ticket.issue and ticket.issue not in labelled and not ticket.has_request:
            return replace(ticket, status="blocked", reason="closed: its issue is closed, or has lost the label.")
        ticket = _reopened(ticket)
        return (
            _with_comments(tracker, ticket, forge.comments(ticket.issue)) if ticket.issue and ticket.rounds else ticket
        )
    request = forge.request(ticket.number)
    if request.state == "merged":
        return replace(ticket.after_round(), status="done", reason="", outbox={})
    if request.state == "closed" and ticket.reason.startswith("closed"):
        return ticket
    comments = sorted([*forge.comments(ticket.number), *forge.reviews(ticket.number)], key=lambda each: each.created)
    if request.state == "closed":
        last = [_clean(each.text) for each in _new_orders(tracker, ticket, comments)][-1:]
        reason = f"closed: {' '.join(last[0].split())[:400] if last else 'its pull request was not merged.'}"
        return replace(ticket, status="blocked", reason=reason, outbox={})
    ticket = _with_comments(tracker, _reopened(ticket), comments)
    return _with_failures(tracker, ticket) if ticket.status in ("pending", "in_review") and not ticket.round else ticket


def _reopened(ticket: Ticket) -> Ticket:
    if not ticket.reason.startswith("closed"):
        return ticket
    is_waiting = any(not each.answer for each in read_questions(list(ticket.questions)))
    is_open = ticket.round or ticket.orders or ticket.failures or not ticket.work
    return replace(ticket, status="waiting" if is_waiting else "pending" if is_open else "in_review", reason="")


def _new_orders(tracker: Tracker, ticket: Ticket, comments: Sequence[Comment]) -> list[Comment]:
    new = [each for each in comments if each.id not in ticket.heard and not MARK.search(each.text)]
    return [each for each in new if visible(each.text) and tracker.can_write(each.author)]


def _with_comments(tracker: Tracker, ticket: Ticket, comments: Sequence[Comment]) -> Ticket:
    """A reply to Pawl's question answers it. Anything else that a writer says is for the next round."""
    asked = None if ticket.outbox else max((each.created for each in comments if MARK.search(each.text)), default=None)
    for comment in _new_orders(tracker, ticket, comments):
        ticket = replace(ticket, heard=[*ticket.heard, comment.id])
        text = _without_quotes(_clean(comment.text))
        if ticket.status == "waiting" and asked and comment.created >= asked and not comment.place:
            *earlier, last = read_questions(list(ticket.questions))
            questions = questions_note([*earlier, last.with_answer(text)])["questions"]
            ticket = replace(ticket, status="pending", questions=questions)
        elif text:
            orders = [*ticket.orders, [comment.url, f"On {comment.place}: {text}" if comment.place else text]]
            ticket = replace(ticket, status="waiting" if ticket.status == "waiting" else "pending", orders=orders)
            ticket = replace(ticket, reason="")
    return ticket


def _with_failures(tracker: Tracker, ticket: Ticket) -> Ticket:
    """A check that fails on the base too is not this feature's to mend. None is waited for, since one may never run."""
    forge, tip = tracker.forge, tracker.remote.tip(tracker.remote.branch_of(ticket.id))
    checks = [each for each in (forge.checks(tip) if tip else ()) if f"{tip} {each.name}" not in ticket.heard]
    if not (failed := [each for each in checks if each.state == "failed"]):
        return ticket
    on_base = forge.checks(tracker.remote.tip(ticket.base) or ticket.fork)
    excused = {_job_name(each.name) for each in on_base if each.state == "failed"}
    if not (own := [each for each in failed if _job_name(each.name) not in excused]):
        tracker.tell(f"{ticket.id}: {failed[0].name} fails, as it does on {ticket.base}.")
        return ticket
    logs = [f"{each.name}: {each.summary}\n{relevant_part(forge.log(each))}".strip() for each in own[:3]]
    failures = clip(for_terminal("\n\n".join([ticket.failures, *logs]).strip()), LONGEST_TEXT)
    heard = [*ticket.heard, *(f"{tip} {each.name}" for each in own)]
    return replace(ticket, status="pending", failures=failures, heard=heard)


def _job_name(check: str) -> str:
    """Gitea adds the event that started it."""
    return re.sub(r" \((push|pull_request)\)$", "", check)


def _without_quotes(text: str) -> str:
    """A writer who quotes a stranger does not give that order."""
    return re.sub(r"(?m)^ {0,3}>.*\n?", "", text).strip()


def _clean(text: str) -> str:
    return clip(for_terminal(visible(text)), LONGEST_TEXT)
