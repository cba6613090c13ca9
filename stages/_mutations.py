"""Small ways to break the changed lines of a source file.

A mutation is written into the source switched on or off, with nearly the same text either way. A test that passes
with it off and fails with it on has therefore run the code, and not just read it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from . import _syntax as syntax

if TYPE_CHECKING:
    from tree_sitter import Node

PAIRS = [("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("is", "is not"), ("in", "not in")]
PAIRS += [("and", "or"), ("&&", "||"), ("+", "-"), ("*", "/"), ("<<", ">>"), ("&", "|")]
PAIRS += [("True", "False"), ("true", "false")]
OPPOSITE = dict(PAIRS) | {second: first for first, second in PAIRS} | {"//": "*", "%": "*", "**": "*"}
NOTHING = {"python": "None", "rust": "Default::default()", "go": "nil"}  # the others have `undefined`

OPERATIONS = {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
BRANCHES = {"if_statement", "elif_clause", "while_statement", "if_expression", "while_expression", "ternary_expression"}
INTEGERS = {"integer", "number", "int_literal", "integer_literal"}
STRINGS = {"string", "interpreted_string_literal", "string_literal"}
RETURNS = {"return_statement", "return_expression"}
STATEMENTS = {"expression_statement", "assignment_statement", "inc_statement", "dec_statement"}
BLOCKS = {"block", "statement_block", "statement_list"}
EFFECT = re.compile(r"call|await|update_expression|augmented_assignment|compound_assignment|assignment_expression")
# Types, patterns, attributes and the wording of errors: tests seldom have reason to notice these.
LEFT_ALONE = {"type", "type_annotation", "literal_type", "case_pattern", "attribute_item", "decorator", "string"}
LEFT_ALONE |= {"raise_statement", "throw_statement", "assert_statement"}
LOGGING = re.compile(r"([\w.]*\.)?_?(s?log|logger|logging|warnings|tracing|debug|trace|info|warn)(\.|::|!)", re.I)
NOT_RUN_BY_TESTS = re.compile(r"if (\w+\.)?TYPE_CHECKING\b|if __name__ ==")
LONGEST = 2000  # bytes


class Mutation(NamedTuple):
    path: str
    line: int
    start: int  # in bytes
    end: int
    old: bytes
    new: bytes  # empty where a statement is left out

    def __str__(self) -> str:
        old, new = (" ".join(code.decode(errors="replace").split()) for code in (self.old, self.new))
        old, new = (code if len(code) <= 50 else code[:47] + "..." for code in (old, new))
        return f"{self.path}:{self.line} " + (f"`{old}` as `{new}`" if new else f"without `{old}`")


def mutations(path: str, source: bytes, lines: Collection[int]) -> list[Mutation]:
    """Those that touch these lines, in the order of the source."""
    root, language = syntax.parse(path, source), syntax.language(path)
    if not (root and language):
        return []
    found: dict[tuple[int, int], Mutation] = {}
    for node in syntax.walk(root):
        span = node.start_byte, node.end_byte
        if span in found or not node.is_named or node.has_error or node.end_byte - node.start_byte > LONGEST:
            continue
        line = next((each for each in syntax.span(node) if each in lines), None)
        if not line:
            continue
        old = source[node.start_byte : node.end_byte]
        new = next(_replacements(node, old, language), old)
        if new != old and not any(map(_is_left_alone, syntax.ancestors(node))):
            found[span] = Mutation(path, line, *span, old, new)
    return sorted(found.values(), key=lambda mutation: mutation.line)


def spread(found: Sequence[Mutation]) -> list[Mutation]:
    """Ordered so that the first few lie far apart, and no line has its second turn before each has had one."""
    lines = [list(group) for _, group in groupby(found, lambda mutation: (mutation.path, mutation.line))]
    order = sorted(range(len(lines)), key=lambda index: f"{index:032b}"[::-1])  # 0, 4, 2, 6, 1, 5, 3, 7
    return [mutation for turn in zip_longest(*(lines[index] for index in order)) for mutation in turn if mutation]


def written(source: bytes, chosen: Collection[Mutation], on: Mutation | None = None) -> bytes:
    """The source with all of its `chosen` mutations written in, and only one of them, or none, switched on."""

    def part(start: int, end: int, inside: list[Mutation]) -> bytes:
        pieces = []
        while inside:
            outer, *rest = inside
            code = part(outer.start, outer.end, [each for each in rest if each.start < outer.end])
            pieces += [source[start : outer.start], _switch(outer, code, outer == on)]
            start, inside = outer.end, [each for each in rest if each.start >= outer.end]
        return b"".join([*pieces, source[start:end]])

    return part(0, len(source), sorted(chosen, key=lambda mutation: (mutation.start, -mutation.end)))


def _switch(mutation: Mutation, code: bytes, is_on: bool) -> bytes:
    """The version that is not in use goes in a comment, which no compiler objects to. Python has no inline ones."""
    if syntax.language(mutation.path) != "python":
        used, unused = (mutation.new or b"{}", mutation.old) if is_on else (code, mutation.new)
        return b" /**/ %s /* %s */ " % (used, re.sub(rb"/\*|\*/|[\r\n]", b" ", unused))
    if mutation.new:
        return b"((%s) if %d else (%s))" % (mutation.new, is_on, code)
    return b"if %d: %s" % (not is_on, code)


def _replacements(node: "Node", old: bytes, language: str) -> Iterator[bytes]:
    """The first is the one to use."""
    if not (parent := node.parent):
        return
    if node.type in OPERATIONS:
        for operator in [child for child in node.children if not child.is_named and child.type in OPPOSITE]:
            before, after = old[: operator.start_byte - node.start_byte], old[operator.end_byte - node.start_byte :]
            yield b"%s %s %s" % (before.rstrip(b" "), OPPOSITE[operator.type].encode(), after.lstrip(b" "))
    if _is_condition(node, parent):
        yield (b"not (%s)" if language == "python" else b"!(%s)") % old
    if node.type in ("true", "false", "boolean_literal"):
        yield OPPOSITE[old.decode()].encode()
    if node.type in INTEGERS and old.isdigit():
        yield b"%d" % (int(old) + 1)
    if _is_returned(node, parent, language):
        if node.type in STRINGS:
            yield b'"?"'
        elif language != "go" or old == b"err":  # Go has no value that fits every type
            is_nothing = old in (b"None", b"null", b"undefined")
            yield old if is_nothing else NOTHING.get(language, "undefined").encode()
    if _has_effect(node, parent, language) and not LOGGING.match(syntax.text(node)):
        yield b""


def _is_condition(node: "Node", parent: "Node") -> bool:
    if node.type in ("parenthesized_expression", "let_condition", "let_chain", "comment"):
        return False
    if parent.type == "parenthesized_expression" and parent.parent:  # JavaScript's `if` needs its brackets
        node, parent = parent, parent.parent
    is_tested = parent.type in BRANCHES and parent.child_by_field_name("condition") == node
    return is_tested and not NOT_RUN_BY_TESTS.match(syntax.text(parent))


def _is_returned(node: "Node", parent: "Node", language: str) -> bool:
    if "comment" in node.type or not (outer := parent.parent):
        return False
    if language == "go":
        return parent.type == "expression_list" and outer.type in RETURNS
    if language == "rust" and parent.type == "block" and outer.child_by_field_name("return_type"):
        return node == parent.named_children[-1] and not syntax.text(node).endswith(";")
    is_body = parent.type in ("arrow_function", "lambda") and parent.child_by_field_name("body") == node
    return parent.type in RETURNS or (is_body and node.type not in BLOCKS)


def _has_effect(node: "Node", parent: "Node", language: str) -> bool:
    """Whether it is a statement that can be left out with every name still defined."""
    if node.type not in STATEMENTS or parent.type not in BLOCKS:
        return False
    first = node.named_children[0]
    if language != "python":
        return node.type != "expression_statement" or bool(EFFECT.match(first.type))
    above = node.prev_sibling or parent.prev_sibling
    if above and above.end_point[0] == node.start_point[0]:  # `if` can only begin a line
        return False
    target = first.child_by_field_name("left")
    return bool(EFFECT.match(first.type) or (target and target.type in ("attribute", "subscript")))


def _is_left_alone(node: "Node") -> bool:
    if node.type in ("mod_item", "function_item"):
        above = node.prev_named_sibling
        while above and (above.type == "attribute_item" or "comment" in above.type):
            if syntax.RUST_TEST.match(syntax.text(above)):
                return True
            above = above.prev_named_sibling
    if node.type == "expression_statement":
        return bool(LOGGING.match(syntax.text(node)))
    if node.type == "if_statement":
        return bool(NOT_RUN_BY_TESTS.match(syntax.text(node)))
    return node.type in LEFT_ALONE
