"""Find pages to read."""

from datetime import date

from pawl import ToolContext, ToolError, tool

from ._search import Hit, anthropic, searxng

MOST_HITS = 10


@tool("network")
def web_search(ctx: ToolContext, query: str, recency_days: int | None = None) -> str:
    """Search the web. Fetch a result before you rely on it.

    Args:
        recency_days: Leave out pages that are known to be older than this.
    """
    if not query.strip() or not (recency_days is None or 1 <= recency_days <= 36_500):
        raise ToolError("Give some words to search for and, if you give recency_days, a number from 1 to 36500.")
    search = anthropic if ctx.settings["research"]["search"] == "anthropic" else searxng
    hits = [
        hit
        for hit in search(ctx, query, recency_days)
        if not (recency_days and hit.published and (date.today() - hit.published).days > recency_days)
    ]
    return "\n\n".join(map(show, hits[:MOST_HITS])) or "No results. Try other words, or a longer period."


def show(hit: Hit) -> str:
    fields = {
        "Title": hit.title[:200],
        "Address": hit.url,
        "Date": hit.published or "unknown",
        "Says": hit.excerpt[:300],
    }
    return "\n".join(f"{name}: {' '.join(str(value).split())}" for name, value in fields.items() if value)
