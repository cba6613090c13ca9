"""Finding the checkboxes in Markdown text, each with its notes and its place among the headings."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise

# A `*` after the box is Kiro's mark for an optional task; Prettier escapes it.
BOX = re.compile(
    r"[\ufeff\s>]*(?:(?P<bullet>[-*+]|\d+[.)])\s+)+\[(?P<mark>[^\[\]]{0,12})\](?![(:])"
    r"(?P<optional>\\?\*(?=\s))?\s*(?P<text>\S.*)"
)
TICKS = ("x", "X", "✓", "✔", "✅")
UNSEEN = re.compile(r"\x1b\[[\d;]*[mK]|[\u200b\u2060\ufeff]")  # colour codes, and characters of no width
LABEL = re.compile(
    r"""(?x) (?P<opening>\*\*|[\[`])? (?:Task\s)? \#?
    (?P<id>
        (?: T-?\d+ | [A-Z]+(?:-[A-Z]+)*-?0\d+ ) (?:[.-]\d+)* [a-zA-Z]?    # T12, US-007
      | [A-Z]*\d+ (?:\.\d+)+ [a-z]?                                       # 2.1
      | \d+ (?=[.):]) | (?<=\#) \d+                                       # 2. or #2
      | [A-Z]+(?:-[A-Z]+)*-?\d+ (?=[:\]]|\*\*)                            # PAY-12:, but not UTF-8 or S3 in a sentence
    )
    [.):]? (?P<closing>\*\*|[\]`])? :? \s+ (?:[-\u2013\u2014]\s+)?"""
)
ID_COMMENT = re.compile(r"\s*<!--\s*id:\s*(\S.*?)\s*-->")
TEXT_BLOCKS = ("paragraph_open", "heading_open")  # a lone dash on the next line makes the text a heading
FRONT_MATTER = re.compile(r"(?s)\A---\n\w+:.*?\n---(?=\n)")


@dataclass(eq=False)
class Box:
    lines: range  # of its list item, from 0
    mark: str  # what stands between the brackets
    optional: bool
    text: str  # the rest of its first line
    headings: tuple[str, ...]
    parent: "Box | None" = None
    children: list["Box"] = field(default_factory=list)
    notes: str = ""

    @property
    def label(self) -> str:
        """The id that its text starts with, if any."""
        return match["id"] if (match := LABEL.match(self.text)) else ""

    @property
    def given_id(self) -> str:
        return match[1] if (match := ID_COMMENT.search(self.text)) else ""

    @property
    def is_certain(self) -> bool:
        """Other words in brackets, such as `[P]` or `[WIP]`, are boxes only in a list that has a certain one."""
        return self.mark in TICKS or (len(self.mark) <= 1 and not self.mark.isalnum())

    def ancestors(self) -> list["Box"]:
        return [*self.parent.ancestors(), self.parent] if self.parent else []


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` also splits at characters that Markdown does not."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def find_boxes(text: str) -> list[Box]:
    """The tasks and their groups, in order. Under a task with an id, boxes that have none are only its notes."""
    plain = unicodedata.normalize("NFC", UNSEEN.sub("", text)).replace("\xa0", " ")
    lines = [line.rstrip().expandtabs(4) for line in split_lines(plain)]
    boxes: list[Box] = []
    for box in _parse(lines):
        named = any(each.label or each.given_id for each in box.ancestors())
        if box.label or box.given_id or not named:
            boxes.append(box)
    kept = set(boxes)
    numbered: dict[str, Box] = {}
    for box in boxes:
        while box.parent and box.parent not in kept:
            box.parent = box.parent.parent
        box.parent = box.parent or numbered.get(box.label.rpartition(".")[0])  # Kiro often leaves 2.1 unindented
        if box.parent:
            box.parent.children.append(box)
        if box.label:
            numbered[box.label] = box
    for box in boxes:
        nested = {number for child in box.children for number in child.lines}
        own = [lines[number] for number in box.lines[1:] if number not in nested]
        box.notes = re.sub(r"\n{3,}", "\n\n", textwrap.dedent("\n".join(own))).strip("\n")
    return boxes


def with_mark(line: str, mark: str) -> str:
    """`line` is a box's first, as it was saved."""
    blanked = UNSEEN.sub(lambda match: " " * len(match[0]), line)
    return line[: blanked.index("[") + 1] + mark + line[blanked.index("]") :]


def _parse(lines: list[str]) -> list[Box]:
    from markdown_it import MarkdownIt

    source = FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), "\n".join(lines))
    tokens = MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline").parse(source)
    headings: dict[str, str] = {}  # by tag, such as h2
    lists: dict[int, list[Box]] = {}  # the latest one at each level
    found: list[tuple[Box, list[Box]]] = []  # each with those of its list
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0:
            headings = {tag: text for tag, text in headings.items() if tag < token.tag}
            headings[token.tag] = " ".join(tokens[index + 1].content.split())
        if token.type.endswith("_list_open"):
            lists[token.level] = []
        starts_with_text = token.type == "list_item_open" and tokens[index + 1].type in TEXT_BLOCKS
        if starts_with_text and token.map and (match := BOX.match(lines[token.map[0]])):
            mark, optional = match["mark"].strip("\ufe0f "), bool(match["optional"])
            box = Box(range(*token.map), mark, optional, match["text"], (*headings.values(),))
            lists[token.level - 1].append(box)
            found.append((box, lists[token.level - 1]))
    boxes = [box for box, siblings in found if box.is_certain or any(each.is_certain for each in siblings)]
    for before, box in pairwise(boxes):
        box.parent = next((each for each in [before, *before.ancestors()[::-1]] if box.lines[0] in each.lines), None)
    return boxes
