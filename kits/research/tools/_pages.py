"""A fetched page as the model sees it. That text is also the only record of it, so a resumed run has it too."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import urldefrag

from pawl import ToolContext

from ._addresses import site

SHOWN = re.compile(r"Address: (.*)\nCanonical: (.*)\nTitle: (.*)\nDate: (.*)\nPart .*\n\n((?s:.*))")
# What differs between a page and an honest copy of its words.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----", "\xad\u200b")


class Page(NamedTuple):
    address: str  # where it really came from, after redirects
    canonical: str  # as the page claims it, unchecked
    title: str
    date: str
    text: str

    def show(self, part: int, parts: int) -> str:
        address, canonical, title, date = (" ".join(field.split()) for field in self[:4])
        head = f"Address: {address}\nCanonical: {canonical}\nTitle: {title[:200]}\nDate: {date}"
        return f"{head}\nPart {part} of {parts}\n\n{self.text}"

    @property
    def cited_as(self) -> str:
        """A page cannot have itself cited as another site's."""
        return self.canonical if site(self.canonical) == site(self.address) else self.address

    def independent_of(self, other: "Page") -> bool:
        """A copy that names its original belongs to the original's site too."""
        return {site(self.address), site(self.canonical)}.isdisjoint({site(other.address), site(other.canonical)})

    def says(self, quotation: str) -> bool:
        """Word for word: "5 million" is not in "25 million", "2.5 million" or "-5 million"."""
        start, end = r"(?<![a-z0-9])(?!(?<=\d[.,]| -)\d)", r"(?![a-z0-9]|(?<=\d)[.,]\d)"
        return bool(re.search(start + re.escape(_plain(quotation)) + end, _plain(self.text)))


def fetched(ctx: ToolContext, url: str) -> list[Page]:
    """The parts of the page at `url` that this run has read."""
    pages = []
    for call, result in ctx.history:
        if call.name == "fetch_page" and not result.is_error and (shown := SHOWN.match(result.text)):
            page = Page(*shown.groups())
            if _bare(url) in map(_bare, (call.arguments["url"], page.address, page.cited_as)):
                pages.append(page)
    return pages


def _bare(url: str) -> str:
    return urldefrag(url.strip()).url.rstrip("/")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(TYPOGRAPHY).casefold().split())
