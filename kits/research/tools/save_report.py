"""Write the report, with a list of sources that is built from the recorded claims."""

import os
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pawl import PawlError, ToolContext, ToolError, tool

from ._citations import cited, linked, uncited
from ._claims import Claim, claims
from ._download import PLAIN
from ._pages import fetched

MOST_SHOWN = 10


def ready(root: Path, settings: Mapping[str, Any]) -> None:
    folder = (root / settings["research"]["reports"]).resolve()
    if not folder.is_relative_to(root.resolve()) or folder.is_file():
        raise PawlError(f"Reports cannot be saved in {folder}.", f"Set `research.reports` to a folder inside {root}.")


@tool("write", check=ready)
def save_report(ctx: ToolContext, title: str, body: str, gaps: list[str] | None = None) -> str:
    """Save the report; its sources are listed for you. The same title again replaces it.

    Args:
        body: Markdown that cites recorded claims by number, as [1] or [1, 2].
        gaps: What you could not find out.
    """
    if not (title.strip() and body.strip()):
        raise ToolError("A report needs a title and a body.")
    known, numbers = claims(ctx), cited("\n\n".join([title, body, *(gaps or [])]))
    if unknown := sorted(numbers - known.keys()):
        listed = "".join(f"\n[{number}] {claim.statement}" for number, claim in known.items()) or " none"
        raise ToolError(f"Not saved: no claim is numbered {unknown[:MOST_SHOWN]}. Recorded in this run:{listed}")
    if unread := [address for address in linked(body) if not fetched(ctx, address)]:
        raise ToolError(f"Not saved: {unread[0]} has not been fetched in this run. Cite a claim in its place.")
    loose, path = uncited(body), place(ctx, title)
    parts = [f"# {literal(title)}", body.strip()]
    parts += ["## Not found", "\n".join(f"- {literal(gap)}" for gap in gaps)] if gaps else []
    parts += ["## Sources", *(entry(ctx, number, known[number]) for number in sorted(numbers))]
    parts.append(f"Uncited statements: {len(loose)}")
    ctx.files.write(path, ("\n\n".join(parts) + "\n").encode(errors="replace"))
    advice = ["Cite or drop these, then save again:", *(f"- {each[:200]}" for each in loose[:MOST_SHOWN])]
    return "\n".join([f"Saved {path}", *(advice if loose else []), parts[-1]])


def place(ctx: ToolContext, title: str) -> str:
    """A file named after the title. Only a report of this run is ever replaced."""
    name = "-".join(re.findall(r"[^\W_]+", title.lower()))[:60] or "report"
    stem = os.path.join(ctx.settings["research"]["reports"], name)
    ours = [result.text.partition("\n")[0] for call, result in ctx.history if call.name == "save_report"]
    paths = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))
    return next(path for path in paths if f"Saved {path}" in ours or not os.path.lexists(ctx.root / path))


def entry(ctx: ToolContext, number: int, claim: Claim) -> str:
    lines = [f"[{number}] {literal(claim.statement)} ({claim.confidence} confidence)", ""]
    for source in claim.sources:
        page = source.page(ctx)
        lines.append(f'- "{literal(source.quote)}" {literal(page.title)} <{quote(page.cited_as, PLAIN)}>')
    return "\n".join(lines)


def literal(text: str) -> str:
    """Words that may be a page's must not become a link, an image or HTML in the report."""
    return re.sub(r"[\\`*_\[\]<>]", r"\\\g<0>", " ".join(text.split()))
