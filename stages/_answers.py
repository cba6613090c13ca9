"""Finds code that holds its tests' answers: in a branch on their inputs, in a table, or as a constant."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from . import _syntax as syntax
from ._literals import Examples, Value, show, values
from ._new_code import FUNCTIONS, Finding, Source, is_comment, statements

if TYPE_CHECKING:
    from tree_sitter import Node

Branch = tuple[list["Node"], list["Node"]]  # what it asks, and what it then does
ROWS = {"tuple", "list", "array", "tuple_expression", "literal_value"}
TABLES = {"dictionary", "object", "array_expression", "set", *ROWS}
VARIABLES = {"identifier", "self", "this", "shorthand_property_identifier"}
RAISES = re.compile(r"\b(raise|throw|panic|Err|Errorf|errors\.New)\b")
RANGE = re.compile(r"[^=-][<>]|\.\.|%|!=")  # a condition with one of these covers many inputs
LENGTH = re.compile(r"\b(len|length)\b.*==")
MEASURE = re.compile(r"\W?[1-9]\d*[.,:]\d+(?![\d.])")
# An abstract method or an overload uses no argument, and these words reach them without their names.
NO_PLAIN_BODY = re.compile(r"^\s*(\.\.\.|pass)\s*$|\b(NotImplementedError|arguments|locals)\b", re.MULTILINE)
ORDINARY_NUMBERS = {0, 1, 10, 100, 1000}


class Answers:
    def __init__(self, source: Source, tests: Examples, asked: str) -> None:
        """`asked` is the feature's description. A value that it names is a requirement."""
        self.source, self.tests, self.asked = source, tests, asked

    def __iter__(self) -> Iterator[Finding]:
        for node in self.source.nodes:
            if node.type in FUNCTIONS:
                found = self.constant(node) or self.ignored_parameter(node)
            elif node.type == "return_statement":
                found = self.fixed_text(node)
            elif node.type in TABLES:
                found = self.table(node)
            elif branch := _branch(node):
                found = self.branch(*branch) if syntax.line(node) in self.source.lines else None
            else:
                continue
            if found:
                yield self.source.finding(node, found)

    def branch(self, condition: list["Node"], body: list["Node"]) -> str | None:
        asks = " ".join(map(syntax.text, condition))
        if not body or RAISES.search(syntax.text(body[0])):
            return None
        inputs = [each for each in values(*condition) if self.is_special(each)]
        answer = _answer(body[0])
        if "==" in asks and self.is_expected(answer):  # the description may name an input, as an example
            inputs += [each for each in values(*condition) if isinstance(each, str) and _names(self.asked, each)]
        if answer and (given := self.given_for(inputs, answer)) and not (RANGE.search(asks) and len(inputs) < 2):
            return f"answers a test's input, {show(given[0])}, with the value that the test expects"
        if LENGTH.search(asks) and any(values(*condition)) and self.is_expected(answer):
            return "answers an input of one length with the value that a test expects"
        lists = [node for part in condition for node in syntax.walk(part) if node.type in ("list", "array")]
        if "==" in asks and any(len(each := values(node)) > 1 and self.is_expected(each) for node in lists):
            return "has a branch for a list that a test gives it"
        rare = [each for each in inputs if each in self.tests and _is_rare(each)]
        if rare and ("==" in asks or not RANGE.search(asks)):
            return f"has a branch for a test's input, {show(rare[0])}"
        return None

    def table(self, node: "Node") -> str | None:
        """A table that the program needs has rows that no test asks for."""
        entries = [each for each in node.named_children if not is_comment(each)]
        if not entries or not self.source.lines.issuperset(map(syntax.line, entries)):
            return None
        rows = [row for each in entries if (row := _row(each))]
        known = [row for row in rows if self.given_for(row[0], row[1])]
        telling = [key for keys, _ in known for key in keys if self.is_special(key)]
        if telling and len(known) >= 0.8 * len(entries) and (len(known) > 1 or _is_looked_up(node, self.source)):
            return f"is a table of the tests' inputs, such as {show(telling[0])}, and the values that they expect"
        members = values(node) if not rows and _is_searched(node) else []
        telling = [each for each in members if self.is_special(each) and not _is_word(each)]
        if len(telling) > 1 and all(each in self.tests for each in members):
            return f"lists the tests' inputs, such as {show(telling[0])}"
        return None

    def constant(self, function: "Node") -> str | None:
        body = statements(function.child_by_field_name("body"))
        parameters = syntax.text(function.child_by_field_name("parameters"))
        takes_input = re.search(r"\w", re.sub(r"\b(self|cls|mut)\b", "", parameters))
        is_new = len(body) == 1 and syntax.line(body[0]) in self.source.lines
        if is_new and takes_input and self.is_expected(_answer(body[0])):
            return "ignores its arguments and returns the value that a test expects"
        return None

    def ignored_parameter(self, function: "Node") -> str | None:
        """One of those in a signature that the description gives, such as `retry(action, times)`."""
        name, body = syntax.text(function.child_by_field_name("name")), function.child_by_field_name("body")
        signature = re.search(rf"(?<!\w){re.escape(name)}\(([^()]*)\)", self.asked) if name else None
        if not (signature and body and statements(body)) or NO_PLAIN_BODY.search(syntax.text(body)):
            return None
        declared = syntax.text(function.child_by_field_name("parameters"))
        for parameter in re.findall(r"(?:^|,)\s*([A-Za-z]\w*)", signature[1]):
            is_used = any(_names(syntax.text(each), parameter) for each in statements(body))
            if parameter not in ("self", "cls") and _names(declared, parameter) and not is_used:
                return f"ignores its argument `{parameter}`"
        return None

    def fixed_text(self, statement: "Node") -> str | None:
        """General code computes a measure such as "1.5 KB". It has no reason to spell one out."""
        answer = _answer(statement)
        if len(answer) == 1 and isinstance(answer[0], str) and MEASURE.match(answer[0]) and self.is_expected(answer):
            return f"returns {show(answer[0])}, which a test expects, as fixed text"
        return None

    def given_for(self, inputs: Sequence[Value], answer: Sequence[Value]) -> list[Value]:
        """The inputs that stand in one case with all of this answer."""
        if not inputs or not answer or not all(each in self.tests for each in answer):
            return []
        case = self.tests.beside(max(answer, key=lambda each: len(show(each))))
        return [each for each in inputs if each in case or _is_part(each, case)]

    def is_expected(self, answer: Sequence[Value]) -> bool:
        return all(each in self.tests for each in answer) and any(map(self.is_special, answer))

    def is_special(self, literal: Value) -> bool:
        """Not the usual edge of a range, and new to the file and the description."""
        if isinstance(literal, float):
            return literal not in ORDINARY_NUMBERS and not _names(self.asked, show(literal))
        is_known = re.search(rf"""["'`]{re.escape(literal)}["'`]""", self.source.before) or _names(self.asked, literal)
        return len(literal.strip()) > 1 and not is_known


def _branch(node: "Node") -> Branch | None:
    parts = [each for each in node.named_children if not is_comment(each)]
    condition, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
    if condition and then:
        return [condition], statements(then)
    if node.type == "conditional_expression" and len(parts) == 3:
        return [parts[1]], [parts[0]]
    if node.type in ("case_clause", "switch_case", "expression_case", "match_arm") and len(parts) > 1:
        return [parts[0]], statements(parts[1])
    return None


def _answer(statement: "Node") -> list[Value]:
    """The literals that a statement returns or assigns, or none if it computes with a variable."""
    for _ in range(2):  # an assignment can be inside a statement
        if statement.type.startswith("assignment"):
            statement = statement.child_by_field_name("right") or statement
        elif statement.type == "expression_statement":
            statement = statement.children[0]
    for node in syntax.walk(statement):
        is_called = node.parent and node.parent.children[0] == node and re.search("call|macro", node.parent.type)
        is_type = syntax.text(node)[:1].isupper() or (node.parent and node.parent.type == "scoped_identifier")
        is_label = node.next_sibling and node.next_sibling.type in ("=", ":")
        if node.type in VARIABLES and not (is_called or is_type or is_label):
            return []
    return values(statement)


def _row(entry: "Node") -> tuple[list[Value], list[Value]] | None:
    """The literals of its key, and those of its value."""
    if entry.type == "literal_element":
        entry = entry.children[0]
    if entry.type not in ("pair", "keyed_element", *ROWS) or len(entry.named_children) < 2:
        return None
    *keys, last = entry.named_children
    bare = [syntax.text(key) for key in keys if key.type == "property_identifier"]
    return [*values(*keys), *bare], _answer(last)


def _is_looked_up(table: "Node", source: Source) -> bool:
    """Indexed by a variable, where it stands or under the name that it is given."""
    line = syntax.text(source.root).encode()[: table.start_byte - source.root.start_byte].decode(errors="replace")
    name = re.search(r"(\w+)(: [^=\n]+)? :?= [^=\n]*$", line[-200:])
    start = re.escape(name[1] if name else syntax.text(table))
    return bool(re.search(rf"{start}\)?(\[|\.get\()[A-Za-z(]", syntax.text(source.root)))


def _is_searched(collection: "Node") -> bool:
    before, after = collection.prev_sibling, collection.next_named_sibling
    return syntax.text(before) in ("in", "not in") or syntax.text(after) in ("includes", "contains", "indexOf")


def _is_part(literal: Value, case: set[Value]) -> bool:
    """A piece of a test's string, or a key that joins several of its inputs, as "2,3" does."""
    if not isinstance(literal, str):
        return False
    pieces = [float(each) if each.isdecimal() else each for each in re.findall(r"\w+", literal)]
    if len(pieces) > 1 and case.issuperset(pieces):
        return True
    return len(literal) > 3 and any(literal.lower() in each.lower() for each in case if isinstance(each, str))


def _is_rare(literal: Value) -> bool:
    """So particular that code has no reason to know it."""
    if isinstance(literal, float):
        return literal > 600 and literal % 100 != 0 and literal not in {2**n - d for n in range(65) for d in (0, 1)}
    return len(re.findall(r"[^\W_]+", literal)) > 1 and bool(re.search(r"\w,? +\w|\d\W+\d|\w@\w", literal))


def _is_word(literal: Value) -> bool:
    return isinstance(literal, str) and not _is_rare(literal)


def _names(text: str, literal: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(literal)}(?!\w)", text))
