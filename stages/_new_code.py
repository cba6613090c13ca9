"""The product code that a change adds, for the stages that read it. Tests are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pawl import Repo, is_of_tests, is_test_setup, some

from . import _syntax as syntax

if TYPE_CHECKING:
    from tree_sitter import Node

LARGEST_SOURCE = 500_000  # bytes; a larger one is generated
TOOLING = re.compile(r"(^|/)((noxfile|setup|tasks)\.py|[^/]*\.(config|bench|min)\.\w+|(vendor|benches|scripts)/.*)$")

FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "function_expression",
    "function_item",
    "method_definition",
    "method_declaration",
    "arrow_function",
}


class Finding(NamedTuple):
    path: str
    line: int
    what: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.what}"


@dataclass
class Source:
    path: str
    root: "Node"
    lines: set[int]  # the new and changed ones
    before: str  # the file's text on the old tree

    @cached_property
    def nodes(self) -> list["Node"]:
        """The named nodes that span a new line, outside Rust's tests."""
        found, stack = [], [self.root]
        while stack:
            node = stack.pop()
            if not self.lines.isdisjoint(syntax.span(node)) and not is_rust_test(node):
                found.append(node)
                stack.extend(reversed(node.named_children))
        return found

    def finding(self, node: "Node", what: str) -> Finding:
        return Finding(self.path, syntax.line(node), what)


def new_code(repo: Repo, base: str, tree: str) -> list[Source]:
    sources = []
    for path, lines in syntax.added_lines(repo, base, tree).items():
        if is_of_tests(path) or is_test_setup(path) or TOOLING.search(path):
            continue
        content = repo.content(tree, path)
        if len(content) <= LARGEST_SOURCE and (root := syntax.parse(path, content)):
            sources.append(Source(path, root, lines, repo.content(base, path).decode(errors="replace")))
    return sources


def listed(findings: list[Finding]) -> str:
    return some(map(str, findings), 5, "; ")


def is_comment(node: "Node") -> bool:
    return node.type in ("comment", "line_comment", "block_comment")


def is_docstring(node: "Node") -> bool:
    """A Python string that is a statement by itself. Only Python's strings have a `string_start`."""
    if node.type != "expression_statement" or node.child_count != 1 or node.children[0].type != "string":
        return False
    return node.children[0].children[0].type == "string_start"


def is_rust_test(node: "Node") -> bool:
    """A module or function that is marked as a test, or a module of them."""
    if node.type not in ("mod_item", "function_item", "use_declaration"):
        return False
    marks = [syntax.text(each) for each in _attributes(node)]
    if node.type == "function_item":  # under `cfg(test)`, a function can stand in for the real one
        marks = [mark for mark in marks if "cfg" not in mark]
    return any(syntax.RUST_TEST.match(mark) for mark in marks)


def _attributes(node: "Node") -> Iterator["Node"]:
    while (before := node.prev_named_sibling) and (before.type == "attribute_item" or is_comment(before)):
        yield before
        node = before


def statements(body: "Node | None") -> list["Node"]:
    """Those of a block, without comments or a docstring. Anything else is its own only statement."""
    if not body:
        return []
    if body.type not in ("block", "statement_block", "statement_list"):
        return [body]
    inner = [each for each in body.named_children if not (is_comment(each) or is_docstring(each))]
    return statements(inner[0]) if len(inner) == 1 else inner
