"""From the words that a model gives for an element to the one element that it means."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from playwright.sync_api import Error, Locator, Page

from pawl import ToolError

from .outline import FIELDS, Node, is_control, label, name, walk, words

REF = re.compile(r"^(?:ref=)?((?:f\d+)?e\d+)$|\[(?:ref=)?((?:f\d+)?e\d+)\]")
ROLE_AND_NAME = re.compile(r'(\w+) "(.*)"')
ROLES = {"type": FIELDS, "select": {"combobox", "listbox"}}  # for other actions, any control
TRIES, PAUSE = 3, 400  # milliseconds, for an element that is still on its way
MOST_CHOICES = 15
Placed = tuple[Node, Sequence[Node]]  # with its ancestors


def snapshot(page: Page) -> Node:
    return {"role": "generic", "children": page.aria_snapshot_json(mode="ai", timeout=20_000)}


def find(page: Page, action: str, target: str) -> Locator:
    """A ref, else a whole name, else a CSS selector, else a part of a name. Controls come before other elements."""
    for _ in range(TRIES):
        nodes = [(node, parents) for node, parents in walk(snapshot(page)) if "ref" in node]
        controls = [each for each in nodes if suits(each[0], action)]
        if ref := REF.search(target):
            found = [each for each in nodes if each[0]["ref"] in ref.groups()]
        else:
            texts = [each for each in nodes if "text" in each[0] and action not in ROLES]
            found = named(controls, target) or named(texts, target)
            if not found and (selected := by_selector(page, target)):
                return selected
            found = found or named(controls, target, whole=False) or named(texts, target, whole=False)
        if len(found) == 1:
            return page.locator(f"aria-ref={found[0][0]['ref']}")
        if found:
            raise ToolError(f"{len(found)} elements match {target!r}. Give one's ref:\n{choices(found)}")
        if not target:
            break
        page.wait_for_timeout(PAUSE)
    controls.sort(key=lambda each: -SequenceMatcher(None, plain(target), plain(name(each[0]))[:100]).ratio())
    raise ToolError(f"Nothing on the page matches {target!r}. To {action}, it has:\n{choices(controls) or 'nothing'}")


def suits(node: Node, action: str) -> bool:
    return node["role"] in ROLES[action] if action in ROLES else is_control(node)


def named(nodes: Sequence[Placed], target: str, whole: bool = True) -> list[Placed]:
    if given := ROLE_AND_NAME.fullmatch(target):
        nodes = [each for each in nodes if label(each[0]).startswith(f"{given[1]} ")]
        target = given[2]
    wanted = plain(target)
    found = [each for each in nodes if any(wanted == it if whole else wanted in it for it in names(each[0]))]
    inner = {parent.get("ref") for _, parents in found for parent in parents}
    return [each for each in found if each[0]["ref"] not in inner] if wanted else []


def names(node: Node) -> list[str]:
    return [plain(name(node)), plain(node.get("placeholder", ""))]


def plain(text: str) -> str:
    """Without case, quotes, or the marks that end a label."""
    return " ".join(text.casefold().split()).strip('"*: ') or text.strip()


def by_selector(page: Page, selector: str) -> Locator | None:
    try:
        matches = page.locator(f"css={selector}").filter(visible=True)
        count = matches.count()
    except Error:  # it is no selector
        return None
    if count > 1:
        texts = [" ".join(text.split())[:60] for text in matches.all_inner_texts()[:MOST_CHOICES]]
        listed = "\n".join(f"{selector} >> visible=true >> nth={place}: {text}" for place, text in enumerate(texts))
        raise ToolError(f"{count} elements match {selector!r}. Give a ref, or one of these:\n{listed}")
    return matches if count else None


def choices(nodes: Sequence[Placed]) -> str:
    shown = []
    for node, parents in nodes[:MOST_CHOICES]:
        line = label(node)[:120] if is_control(node) else f'"{words(node)[:60]}" [{node["ref"]}]'
        namesakes = [above for other, above in nodes if other is not node and name(other) == name(node)]
        shown.append(f"{line} in: {words(own_part(node, parents, namesakes))[:60]}" if namesakes else line)
    return "\n".join(shown) + (f"\nand {len(nodes) - len(shown)} more" if len(shown) < len(nodes) else "")


def own_part(node: Node, parents: Sequence[Node], namesakes: Sequence[Sequence[Node]]) -> Node:
    """The most of the page, such as a row, that holds the node and none of its namesakes, given by their ancestors."""
    shared = {id(parent) for above in namesakes for parent in above}
    return [node, *(parent for parent in parents if id(parent) not in shared)][-1]
