"""Writers' comments on a request, kept on its ticket so that they can be learnt from."""

from dataclasses import replace

from pawl.delivery.ticket import Ticket
from pawl.learning.corrections import Change, Correction
from pawl.workspace.git import Repo


def with_review(ticket: Ticket, fork: str, tip: str) -> Ticket:
    """With its new orders as one review of the commits from `fork` to `tip`."""
    kept = [comment for review in ticket.reviews for comment in review["comments"]]
    if not (new := [list(order) for order in ticket.orders if list(order) not in kept]):
        return ticket
    return replace(ticket, reviews=[*ticket.reviews, {"comments": new, "fork": fork, "tip": tip}])


def reviews_of(repo: Repo, ticket: Ticket) -> list[Correction]:
    """A clone may lack the commits of a branch that has been deleted."""
    found = []
    for review in ticket.reviews:
        change, comments = Change(review["fork"], review["tip"]), review["comments"]
        rejected = [change] if all(repo.resolve(f"{commit}^0") for commit in change[:2]) else []
        origin, text = f"the review of {ticket.id} ({comments[0][0]})", "\n\n".join(text for _, text in comments)
        found.append(Correction("review", origin, text, rejected, ticket.id))
    return found
