"""The stage that rejects a change which cannot have made a test pass, such as one to comments alone."""

import re
from collections.abc import Collection
from typing import Literal

from pawl import Candidate, Deny, Flag, Repo, Skip, ToolContext, is_test_file, split_id

from . import _syntax as syntax
from ._new_code import LARGEST_SOURCE, is_comment, is_docstring

after = "evidence"
listed = False
# Comments that a compiler, a bundler or the system acts on.
DIRECTIVE = re.compile(
    r"#!|#.*coding[:=]|//go:|//export |//\s*\+build|/// <|.*(#include|@jsx|@type\b|__PURE__)", re.DOTALL
)


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | Skip | None:
    """It comes after the evidence, whose failure is the more useful thing to hear."""
    if not candidate.was_red:
        return Skip()
    named = {split_id(test)[0] for test in candidate.runner.tests(candidate.feature)}
    tests = {path for path in named if is_test_file(path) or not path.endswith(".rs")}  # Rust has tests in its sources
    depth = depth_of_change(candidate.repo, candidate.given, candidate.tree, tests)
    if depth == "code":
        return None
    if depth == "docstrings":  # a program can print them, as help
        return Flag("weak_tests", "The evidence passes, though only docstrings have changed.")
    what = "nothing has changed" if depth == "nothing" else "only comments or layout have changed"
    return Deny(
        f"Not proven. The evidence passes, but {what}, so it is flaky or does not run the code. Write the feature. "
        "If it really needs no code, give up and say that it should be `kind: change`."
    )


def depth_of_change(
    repo: Repo, base: str, tree: str, tests: Collection[str] = ()
) -> Literal["nothing", "comments", "docstrings", "code"]:
    """Outside `tests` and the agent's memory. A file with no grammar counts as code."""
    paths = [path for path in repo.changes(base, tree) if path not in tests and not path.startswith(".pawl/memory/")]
    if not paths:
        return "nothing"
    if not all(map(syntax.language, paths)):
        return "code"
    docstrings = False
    for path in paths:
        old, new = repo.content(base, path), repo.content(tree, path)
        # The same bytes mean a new mode or an empty file. An __init__.py makes a package by being there.
        if old == new or len(new) > LARGEST_SOURCE or (path.endswith("__init__.py") and not (old and new)):
            return "code"
        if _tokens(path, old, docstrings=False) != _tokens(path, new, docstrings=False):
            return "code"
        docstrings |= _tokens(path, old, docstrings=True) != _tokens(path, new, docstrings=True)
    return "docstrings" if docstrings else "comments"


def _tokens(path: str, source: bytes, docstrings: bool) -> list[tuple[int, str]]:
    """Each with its depth in the tree, since indentation is Python's syntax."""
    root = syntax.parse(path, source)
    tokens, stack = [], [(0, node) for node in root.children] if root else []
    while stack:
        depth, node = stack.pop()
        if (is_comment(node) and not DIRECTIVE.match(syntax.text(node))) or (is_docstring(node) and not docstrings):
            continue
        if node.children and "string" not in node.type:
            stack += [(depth + 1, child) for child in node.children]
        else:
            tokens.append((depth, syntax.text(node)))
    return tokens
