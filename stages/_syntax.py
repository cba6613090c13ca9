"""Source files as tree-sitter's syntax trees, and the lines that a change adds to them."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pawl import PATCH_OPTIONS, Repo, parse_patch

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LANGUAGES = {
    ".py": "python",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
}
RUST_TEST = re.compile(r"#\[(cfg\(test\)|(\w+::)?test\b)")


def language(path: str) -> str | None:
    return LANGUAGES.get(PurePosixPath(path).suffix)


def parse(path: str, source: bytes) -> "Node | None":
    """The root of the file's tree, or None where Pawl has no grammar for it. Bad syntax sets `has_error`."""
    if not (name := language(path)):
        return None
    from tree_sitter import Parser

    return Parser(_grammar(name)).parse(source).root_node


@cache
def _grammar(name: str) -> "Language":
    from tree_sitter import Language

    if name in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{name}")())
    return Language(import_module(f"tree_sitter_{name}").language())


def walk(node: "Node") -> Iterator["Node"]:
    """The node and all below it, in the order of the source. Keywords and operators are nodes too."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.children))


def ancestors(node: "Node") -> Iterator["Node"]:
    """From its parent up to the root."""
    while parent := node.parent:
        yield parent
        node = parent


def text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line(node: "Node") -> int:
    """Where it starts, counted from 1."""
    return node.start_point[0] + 1


def span(node: "Node") -> range:
    """The numbers of its lines."""
    return range(line(node), node.end_point[0] + 2)


def added_lines(repo: Repo, base: str, tree: str) -> dict[str, set[int]]:
    """The numbers of the new and changed lines in each file that has a grammar. Renaming a file adds none."""
    fields = iter(repo.top.paths("diff-tree", "-r", "--find-renames", "--diff-filter=AMR", base, tree))
    added = {}
    for header in fields:
        _, mode, _, _, status = header.split()
        old = next(fields)
        path = next(fields) if status.startswith("R") else old
        if not (language(path) and mode.startswith("100")):  # not a link or a submodule
            continue
        options = (*PATCH_OPTIONS, "--unified=0", "--inter-hunk-context=0", "--find-renames", "--text")
        patch = repo.top.git("diff-tree", *options, base, tree, "--", f":(literal){old}", f":(literal){path}")
        hunks = [hunk for file in parse_patch(patch) for hunk in file]
        if lines := {line.target_line_no or 0 for hunk in hunks for line in hunk if line.is_added}:
            added[repo.relative(path)] = lines
    return added
