"""Claims and their sources. A claim is a `record_claim` call that succeeded, numbered by its place among those."""

from typing import Literal

from pydantic import BaseModel

from pawl import ToolContext, ToolError

from ._pages import Page, fetched

Confidence = Literal["low", "medium", "high"]
SHORTEST_QUOTE = 15  # characters; anything shorter is on every page


class Source(BaseModel):
    url: str
    quote: str

    def page(self, ctx: ToolContext) -> Page:
        """The page that bears this source out, or a ToolError."""
        if not (parts := fetched(ctx, self.url)):
            raise ToolError(f"{self.url} has not been fetched in this run. Read it with fetch_page first.")
        if len("".join(self.quote.split())) < SHORTEST_QUOTE:
            raise ToolError(f"The quote from {self.url} is too short to show anything. Quote the whole sentence.")
        if not (page := next((part for part in parts if part.says(self.quote)), None)):
            raise ToolError(f"The quote is not in what you read of {self.url}. Copy one passage exactly, with no gaps.")
        return page


class Claim(BaseModel):
    statement: str
    sources: list[Source]
    confidence: Confidence


def claims(ctx: ToolContext) -> dict[int, Claim]:
    calls = (call for call, result in ctx.history if call.name == "record_claim" and not result.is_error)
    return {number: Claim.model_validate(call.arguments) for number, call in enumerate(calls, 1)}
