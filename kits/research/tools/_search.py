"""The two search services, each giving a list of hits."""

import json
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from pawl import ToolContext, ToolError

from ._download import download

DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
CHECK_SEARXNG = "The user should check `research.search`, and that SearXNG's `search.formats` lists json."
USE_SEARXNG = "The user can give a SearXNG address as `research.search`."
SERVER_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 1}


class Hit(NamedTuple):
    url: str
    title: str
    published: date | None
    excerpt: str = ""


def searxng(ctx: ToolContext, query: str, days: int | None) -> list[Hit]:
    settings = ctx.settings["research"]
    spans = [span for span, length in DAYS.items() if days and days <= length]
    fields = {"q": query, "format": "json", **({"time_range": spans[0]} if spans else {})}
    address = f"{settings['search'].rstrip('/').removesuffix('/search')}/search?{urlencode(fields)}"
    # The user chose this server, so it may be private. A redirect is the query's doing (`!!`), and is not followed.
    response = download(address, {**settings, "max_redirects": 0}, lambda host, address: True, CHECK_SEARXNG)
    try:
        return [
            Hit(hit["url"], hit.get("title") or "", day_of(hit.get("publishedDate")), hit.get("content") or "")
            for hit in json.loads(response.body)["results"]
            if hit.get("url")
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ToolError(f"The server sent no results in JSON (HTTP {response.status}). {CHECK_SEARXNG}") from None


def anthropic(ctx: ToolContext, query: str, days: int | None) -> list[Hit]:
    """The service has no filter for dates, so the query has to ask for them."""
    settings = ctx.settings["research"]
    if ctx.settings["model"].partition(":")[0] == "local":
        raise ToolError(f"The local model cannot use Anthropic's search. {USE_SEARXNG}")
    if "overspent" in ctx.flags:
        raise ToolError("A search cost more than `research.search_tokens` allowed for. Finish with what you have.")
    since = f" after:{date.today() - timedelta(days)}" if days else ""
    prompt = f"Run one web search for the query below, as it is written. Then say only: Done.\n\n{query}{since}"
    reply = ctx.call_model(
        prompt, server_tool=SERVER_TOOL, fee=settings["search_fee_usd"], added_tokens=settings["search_tokens"]
    )
    found = next((block["content"] for block in reply["content"] if block["type"] == "web_search_tool_result"), None)
    if found is None:
        raise ToolError(f"The model service ran no search. {USE_SEARXNG}")
    if isinstance(found, dict):
        raise ToolError(f"The search failed: {found.get('error_code')}.")
    return [Hit(hit["url"], hit["title"], day_of(hit.get("page_age"))) for hit in found]


def day_of(text: str | None) -> date | None:
    """From `2026-03-01T09:00`, `March 1, 2026` or `3 days ago`."""
    text = (text or "").strip()
    if ago := re.fullmatch(r"(\d{1,3}) (minute|hour|day|week|month|year)s? ago", text):
        return date.today() - timedelta(int(ago[1]) * DAYS.get(ago[2], 0))
    for written, form in ((text[:10], "%Y-%m-%d"), (text, "%B %d, %Y"), (text, "%b %d, %Y")):
        with suppress(ValueError):
            return datetime.strptime(written, form).date()
    return None
