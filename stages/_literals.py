"""The numbers and strings in code, and where the tests have them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pawl import Repo, is_of_tests

from . import _syntax as syntax
from ._new_code import is_rust_test

if TYPE_CHECKING:
    from tree_sitter import Node

Value = str | float
NUMBERS = {"integer", "float", "number", "int_literal", "integer_literal", "float_literal"}
STRINGS = {
    *("string", "template_string", "string_literal", "raw_string_literal", "interpreted_string_literal"),
    *("char_literal", "rune_literal"),
}
QUOTED = re.compile(r"""[a-zA-Z]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)
DIGITS = re.compile(r"0x[\da-f]+|[\d.]+(e-?\d+)?")
TEST_BLOCKS = {"describe", "it", "test", "suite", "require"}  # their string is a title or a module
CASE_LINES = 6  # how far a test's input may be from the value that it expects


def value(node: "Node") -> Value | None:
    """A number loses its sign, which is a node of its own."""
    if node.type in STRINGS and (quoted := QUOTED.fullmatch(syntax.text(node))):
        is_template = any(each.type in ("interpolation", "template_substitution") for each in node.children)
        return None if is_template else re.sub(r"""\\(["'])""", r"\1", quoted[2])
    if node.type in NUMBERS and (digits := DIGITS.match(syntax.text(node).lower().replace("_", ""))):
        try:
            return float.fromhex(digits[0]) if "x" in digits[0] else float(digits[0])
        except (ValueError, OverflowError):
            return None
    return None


def values(*nodes: "Node") -> list[Value]:
    return [found for node in nodes for each in syntax.walk(node) if (found := value(each)) is not None]


def show(literal: Value) -> str:
    return repr(literal[:40]) if isinstance(literal, str) else f"{literal:.15g}"


class Examples:
    """The literals of some tests. Two that stand close together are taken for parts of one case."""

    def __init__(self, repo: Repo, tree: str, paths: Iterable[str]) -> None:
        self.places: dict[Value, list[tuple[str, int]]] = defaultdict(list)
        for path in paths:
            if not (syntax.language(path) and (root := syntax.parse(path, repo.content(tree, path)))):
                continue
            inline = path.endswith(".rs") and not is_of_tests(path)
            for test in filter(is_rust_test, syntax.walk(root)) if inline else [root]:
                for node in syntax.walk(test):
                    if (found := value(node)) is not None and not _is_title(node):
                        self.places[found].append((path, syntax.line(node)))

    def __contains__(self, literal: Value) -> bool:
        return literal in self.places

    def beside(self, literal: Value) -> set[Value]:
        """The literals of the cases that have this one. It is among them only if a case has it twice."""
        own = self.places.get(literal, [])
        near = {(path, line + step) for path, line in own for step in range(-CASE_LINES, CASE_LINES + 1)}
        found = {other for other, places in self.places.items() if not near.isdisjoint(places)}
        return found if len(set(own)) < len(own) else found - {literal}


def _is_title(node: "Node") -> bool:
    call = node.parent.parent if node.parent else None
    return bool(call and syntax.text(call.child_by_field_name("function")) in TEST_BLOCKS)
