"""Tickets that share words with a query, the rarer words counting for more."""

import math
import re
from collections import Counter

from pawl import ToolContext, tool

from ._tickets import Ticket, read_export

MOST = 5
EXCERPT = 500  # characters
STEM = 5  # letters, so that "exports" finds "exporting"


@tool("read_only", check=read_export)
def search_tickets(ctx: ToolContext, query: str, solved_only: bool = True) -> str:
    """Find tickets like a problem, best first, with their resolutions.

    Args:
        query: A few telling words.
    """
    solved = {status.lower() for status in ctx.settings["solved_statuses"]}
    tickets = read_export(ctx.root, ctx.settings).values()
    pool = [each for each in tickets if not solved_only or _is_solved(each, solved)]
    wanted = _stems(query)
    shared = {each: wanted & _stems(f"{each.subject} {each.body} {each.resolution}") for each in pool}
    counts = Counter(stem for stems in shared.values() for stem in stems)
    scores = {each: sum(math.log(1 + len(pool) / counts[stem]) for stem in sorted(shared[each])) for each in pool}
    found = sorted(filter(scores.get, pool), key=lambda each: -scores[each])
    heading = f"{len(found)} of {len(pool)} {'solved ' * solved_only}tickets share a word with the query."
    return "\n\n".join([heading + f" The best {MOST}:" * (len(found) > MOST), *map(_excerpt, found[:MOST])])


def _is_solved(ticket: Ticket, statuses: set[str]) -> bool:
    return ticket.status in statuses if ticket.status else bool(ticket.resolution)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM] for word in re.findall(r"\w\w+", text.casefold())}


def _excerpt(ticket: Ticket) -> str:
    text = f"resolution: {ticket.resolution}" if ticket.resolution else f"body: {ticket.body}"
    more = "... (fetch_ticket has the rest)" * (len(text) > EXCERPT)
    return f"{ticket.id} ({ticket.status}, {ticket.created}) {ticket.subject}\n{text[:EXCERPT]}{more}"
