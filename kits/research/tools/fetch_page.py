"""Read a web page."""

import logging
from contextlib import suppress
from functools import partial
from urllib.parse import urljoin, urlsplit

from pawl import ToolContext, ToolError, decode, require_extra, tool

from ._addresses import permitted
from ._download import Response, download
from ._extra import extra
from ._pages import Page

PART, OVERLAP = 11_000, 500  # characters; with the overlap, a sentence is whole in some part
MAX_ADDRESS = 2000


@tool("network", check=lambda root, settings: require_extra("research", "trafilatura"))
def fetch_page(ctx: ToolContext, url: str, part: int = 1) -> str:
    """Fetch a page's readable text. A long one comes in parts."""
    settings = ctx.settings["research"]
    page = read(download(url, settings, partial(permitted, allowed=settings["allow_private"])))
    starts = range(0, max(len(page.text) - OVERLAP, 1), PART)
    if not 1 <= part <= len(starts):
        raise ToolError(f"`part` must be from 1 to {len(starts)} for this page.")
    return page._replace(text=page.text[starts[part - 1] :][: PART + OVERLAP]).show(part, len(starts))


def read(response: Response) -> Page:
    if response.status != 200:
        raise ToolError(f"The server answered HTTP {response.status}. Try another source.")
    kind = response.headers.get_content_type() if response.headers["Content-Type"] else "text/html"
    if "html" in kind:
        page = read_html(response)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        page = Page(response.url, response.url, "", "unknown", declared(response) or decode(response.body)[0])
    else:
        raise ToolError(f"That is {kind[:60]}, which cannot be read here. Look for an HTML version.")
    if not page.text.strip():
        raise ToolError("The page has no readable text; it may need JavaScript. Try another source.")
    return page._replace(address=page.address[:MAX_ADDRESS], canonical=page.canonical[:MAX_ADDRESS])


def read_html(response: Response) -> Page:
    trafilatura = extra("trafilatura")
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    html = declared(response) or response.body  # given bytes, it finds the encoding itself
    if (tree := trafilatura.load_html(html)) is None:  # a fragment, which browsers take too
        html = f"<html><body>{declared(response) or decode(response.body)[0]}</body></html>"
        tree = trafilatura.load_html(html)
    about = trafilatura.extract_metadata(tree, extensive=False)
    canonical = response.url
    with suppress(ValueError):
        named = urljoin(response.url, tree.xpath("string(//link[@rel='canonical']/@href)").strip() or about.url or "")
        canonical = named if urlsplit(named).scheme in ("http", "https") else canonical
    text = trafilatura.extract(html, include_comments=False)
    return Page(response.url, canonical, about.title or "", about.date or "unknown", text or "")


def declared(response: Response) -> str | None:
    """The text, if the server named its encoding truthfully."""
    named = response.headers.get_content_charset("")
    try:
        return response.body.decode("cp1252" if named == "iso-8859-1" else named)  # as browsers read it
    except (LookupError, ValueError):
        return None
