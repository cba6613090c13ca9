"""A reply for a person to send. Nothing here can reach a customer."""

import re
from itertools import count
from typing import Annotated, Literal

from pydantic import Field

from pawl import ToolContext, tool

from ._tickets import Id, ticket


@tool("write_gated")
def draft_reply(
    ctx: ToolContext,
    ticket_id: Id,
    category: Literal["how-to", "account", "bug"],
    based_on: Id,
    text: Annotated[str, Field(min_length=1)],
) -> str:
    """Save a reply as a draft, once a person approves it. It is never sent.

    Args:
        based_on: The id of the solved ticket whose resolution the reply gives.
    """
    asked, source = ticket(ctx, ticket_id), ticket(ctx, based_on)
    stem = f"{ctx.settings['drafts']}/" + re.sub(r"[^\w-]", "_", asked.id)
    names = (f"{stem}.md" if number == 1 else f"{stem}.{number}.md" for number in count(1))
    path = next(name for name in names if not ctx.files.resolve(name).exists())  # a person may have edited the last
    ctx.files.write(path, f"Ticket: {asked.id}\nCategory: {category}\nBased on: {source.id}\n\n{text}\n".encode())
    return f"The draft is in {ctx.files.resolve(path)}. Nothing was sent."
