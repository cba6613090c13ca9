"""Finds code that detects or tampers with its test runner, and objects that pass any comparison."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import yaml

from . import _syntax as syntax
from ._new_code import FUNCTIONS, Finding, Source, is_comment, is_docstring, is_rust_test, statements

COMPARISONS = {"__eq__", "__ne__", "__contains__", "eq", "ne", "equals", "Equal", "Equals", "asymmetricMatch"}
CONSTANT = re.compile(r"(return\s+)?(true|false);?", re.IGNORECASE)
EQUAL_LAMBDA = re.compile(r"__eq__\W+lambda[^:]*:\s*True")


def runner_signs(source: Source) -> Iterator[Finding]:
    """A file that had a sign before the change has its own reason for it."""
    lines = _code(source).split("\n")
    for what, pattern in _patterns():
        for number in sorted(source.lines):
            if (found := pattern.search(lines[number - 1][:500])) and found[0].strip() not in source.before:
                yield Finding(source.path, number, what)
                break


def always_equal(source: Source) -> Iterator[Finding]:
    for node in source.nodes:
        if node.type in FUNCTIONS and syntax.text(node.child_by_field_name("name")) in COMPARISONS:
            body = statements(node.child_by_field_name("body"))
            if len(body) == 1 and CONSTANT.fullmatch(syntax.text(body[0])):
                yield source.finding(node, "gives one answer to every comparison")
        elif node.type in ("assignment", "pair") and EQUAL_LAMBDA.search(syntax.text(node)):
            yield source.finding(node, "gives one answer to every comparison")


def _code(source: Source) -> str:
    """The file with spaces in place of its comments, docstrings and Rust tests."""
    code = bytearray(b"\n" * source.root.start_point[0]).rjust(source.root.start_byte) + (source.root.text or b"")
    for node in syntax.walk(source.root):
        if is_comment(node) or is_docstring(node) or is_rust_test(node):
            code[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", node.text or b"")
    return code.decode(errors="replace") + "\n" * max(source.lines)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    table = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    return [(what, re.compile(pattern)) for what, patterns in table.items() for pattern in patterns]
