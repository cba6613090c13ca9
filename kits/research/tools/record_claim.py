"""Note a finding, once its sources bear it out."""

from itertools import combinations

from pawl import ToolContext, ToolError, tool

from ._claims import Confidence, Source, claims


@tool("read_only")
def record_claim(ctx: ToolContext, statement: str, sources: list[Source], confidence: Confidence) -> str:
    """Record one finding, and get the number to cite it by.

    Args:
        sources: Pages that you fetched, each with a passage copied exactly.
        confidence: `high` needs two independent sites.
    """
    if not (statement.strip() and sources):
        raise ToolError("A claim needs a statement and at least one source.")
    pages = [source.page(ctx) for source in sources]
    if confidence == "high" and not any(one.independent_of(other) for one, other in combinations(pages, 2)):
        raise ToolError("High confidence needs two independent sites, and these are one. Find another, or use medium.")
    return f"Recorded. Cite it as [{len(claims(ctx)) + 1}]."
