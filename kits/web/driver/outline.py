"""A page's accessibility tree, as few words as a model needs to read it and act on it."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Any

Node = dict[str, Any]  # as Playwright's aria_snapshot_json gives it

FIELDS = {"textbox", "searchbox", "spinbutton", "combobox", "slider"}
CONTROLS = {
    *FIELDS,
    *("link", "button", "checkbox", "radio", "switch", "tab", "listbox", "option", "treeitem"),
    *("menuitem", "menuitemcheckbox", "menuitemradio"),
}
IN_LINE = {"text", "emphasis", "strong", "code", "mark", "subscript", "superscript", "time"}
UNNAMED = {*IN_LINE, "generic", "paragraph", "list", "listitem", "rowgroup", "row", "cell", "gridcell", "columnheader"}
UNNAMED |= {"rowheader", "term", "definition", "separator", "group"}  # their role tells a reader little
STATES = ("checked", "selected", "pressed", "expanded", "disabled", "required", "invalid")
LINE, PART = 400, 3000  # characters
MOST_OPTIONS = 12


def children(node: Node) -> list[Node]:
    return [{"role": "text", "text": each} if isinstance(each, str) else each for each in node.get("children", ())]


def walk(node: Node, parents: Sequence[Node] = ()) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each node below this one, with its ancestors, nearest first."""
    for child in children(node):
        yield child, (node, *parents)
        yield from walk(child, (node, *parents))


def words(node: Node) -> str:
    return str(node.get("name") or node.get("text") or " ".join(filter(None, map(words, children(node)))))


def name(node: Node) -> str:
    """What a person would call it. A field's text is its value, not its name."""
    return str(node.get("name") or node.get("placeholder", "")) if node["role"] in FIELDS else words(node)


def is_control(node: Node) -> bool:
    return node["role"] in CONTROLS or node.get("cursor") == "pointer"


def label(node: Node) -> str:
    """Such as `checkbox "Done" [e7] checked`."""
    role = "clickable" if node["role"] == "generic" and is_control(node) else node["role"]
    parts = [f"h{node.get('level', '')}" if role == "heading" else role]
    if called := name(node) if is_control(node) else node.get("name"):
        parts.append(f'"{called[:LINE]}"')
    if is_control(node) and "ref" in node:
        parts.append(f"[{node['ref']}]")
    parts += [state if node[state] is True else f"{state}={node[state]}" for state in STATES if node.get(state)]
    if role in FIELDS and node.get("text"):
        parts.append(f'= "{node["text"][:LINE]}"')
    return " ".join(parts)


def lines(node: Node) -> list[str]:
    role, below = node["role"], children(node)
    if below and all(child["role"] == "option" and "ref" not in child for child in below):
        return [f"{label(node)}: {options(below)}"]
    if is_control(node) and not any(is_control(each) for each, _ in walk(node)):
        return [label(node)]
    inner = [node["text"]] if node.get("text") else [line for child in unrepeated(below) for line in lines(child)]
    if not inner and role in UNNAMED and node.get("name"):
        inner = [node["name"]]
    if role == "row":
        inner = [" | ".join(" ".join(lines(cell)) for cell in below)]
    elif role == "paragraph" or any(child["role"] in IN_LINE for child in below) or role == "listitem":
        inner = joined(inner, role == "paragraph")
    if role in UNNAMED and not is_control(node) and not (below and role in ("group", "list") and node.get("name")):
        return inner
    if len(inner) == 1:
        return [f"{label(node)}: {inner[0]}"]
    return [f"{label(node)}:", *(f" {line}" for line in inner)] if inner else [label(node)]


def unrepeated(nodes: Sequence[Node]) -> list[Node]:
    """Without the text of a label, which the control beside it has as its name."""
    names = {node.get("name") for node in nodes if is_control(node)}
    return [
        node for node in nodes if is_control(node) or node["role"] not in UNNAMED or node.get("text", "") not in names
    ]


def joined(pieces: list[str], always: bool) -> list[str]:
    line = " ".join(pieces)
    fits = len(line) <= LINE and not any(piece.startswith(" ") for piece in pieces)
    return [line] if line and (always or fits) else pieces


def options(nodes: Sequence[Node]) -> str:
    shown = [each for place, each in enumerate(nodes) if place < MOST_OPTIONS or each.get("selected")]
    names = [words(each) + (" (selected)" if each.get("selected") else "") for each in shown]
    return ", ".join(names) + (f" and {len(nodes) - len(shown)} more" if len(shown) < len(nodes) else "")


def parts(outline: Sequence[str]) -> list[list[str]]:
    """Whole lines, in pieces of at most PART characters."""
    found: list[list[str]] = [[]]
    size = 0
    for whole in outline:
        for line in wrap(whole, PART // 3) if len(whole) > PART // 3 else [whole]:
            if size + len(line) > PART:
                found.append([])
                size = 0
            found[-1].append(line)
            size += len(line) + 1
    return found
