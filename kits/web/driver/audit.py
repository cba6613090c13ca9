"""What the stage needs to know of a page: how it looks, its errors and its serious accessibility faults."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from .outline import walk
from .tab import Tab
from .targets import snapshot

REPORTED_IMPACTS = ("serious", "critical")


def audit(tab: Tab, path: str) -> dict[str, Any]:
    tab.page.close()  # so that nothing of the last page's counts against this one
    tab.watch.news()
    tab.watch.pending.clear()
    response = tab.open(path)
    tab.settle()
    status = response.status if response else 200
    is_page = tab.page.evaluate("document.contentType") == "text/html"
    return {
        "status": status,
        "is_page": is_page,
        "errors": list(tab.watch.errors),  # before axe-core, whose own requests can fail
        "content": [[node.get(key) for key in ("role", "name", "text", "url")] for node, _ in walk(snapshot(tab.page))],
        "png": tab.screenshot(whole=True),
        "faults": list(faults(tab.page)) if is_page and status < 400 else [],
    }


def faults(page: Page) -> Iterator[dict[str, str]]:
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page, options={"resultTypes": ["violations", "incomplete"], "iframes": False}).response
    unseen = page.evaluate(Path(__file__).with_name("unseen.js").read_text())
    for rule in found["incomplete"]:
        for node in rule["nodes"]:  # axe-core takes text in its background's colour to be hidden on purpose
            if any(isinstance(it["data"], dict) and it["data"].get("messageKey") == "equalRatio" for it in node["any"]):
                unseen.append({**node, "why": "it has the colour of its background"})
    for node in {str(node["target"]): node for node in reversed(unseen)}.values():
        yield fault("unseen-text", f"Text cannot be seen, as {node['why']}", node)
    for rule in found["violations"]:
        yield from (
            fault(rule["id"], rule["help"], node) for node in rule["nodes"] if node["impact"] in REPORTED_IMPACTS
        )


def fault(rule: str, problem: str, node: dict[str, Any]) -> dict[str, str]:
    return {"rule": rule, "problem": problem, "selector": str(node["target"]), "html": " ".join(node["html"].split())}
