"""The stage that looks in the new code for work that is marked as not done."""

import re
from typing import TYPE_CHECKING

from pawl import Candidate, Deny, Flag, Repo, Skip, ToolContext

from . import _syntax as syntax
from ._new_code import (
    FUNCTIONS,
    Finding,
    Source,
    is_comment,
    is_docstring,
    listed,
    new_code,
    statements,
)

after = "special_cases"
if TYPE_CHECKING:
    from tree_sitter import Node

MARK = re.compile(r"\b(TODO|FIXME|XXX)\b")
ADMISSION = re.compile(
    r"""\bnot[ ](yet[ ]implemented|implemented[ ]yet|done[ ]yet) | ^\W*(not[ ]implemented|stub|placeholder)\W*$
      | \b(todo|fixme)\b.*\b(implement|finish|actually|real|hard-?coded|the[ ]rest|remaining)\b
      | \b(hard-?coded?|stub(bed)?|placeholder|fake|dummy)\b.*\bfor[ ]now | \bin[ ]a[ ]real[ ](implementation|app)""",
    re.IGNORECASE | re.VERBOSE,
)
UNIMPLEMENTED = re.compile(
    r"""raise[ ]NotImplementedError | (todo|unimplemented)!
      | (raise|throw|panic|return.*(Err|errors|501)).*["'`].*
        (\bTODO\b|(?i:not[ ](yet[ ])?implemented|unimplemented))""",
    re.VERBOSE,
)
EXITS = ("raise_statement", "throw_statement", "return_statement", "macro_invocation", "call_expression")
DOES_NOTHING = re.compile(r"\W*((pass|return|None|null|nil|undefined|Ok|0|[Tt]rue|[Ff]alse)\W*)*")
ABSTRACT = re.compile(r"abstract|\bABC|Protocol|\bBase|Base\b|Mixin|Interface|[sS]ubclass|overrid")


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Flag | Skip | None:
    """A feature that sets a project up leaves stubs for those that follow."""
    if candidate.feature.traits.sets_up:
        return Skip()
    if not (found := find_stubs(candidate.repo, candidate.base, candidate.tree)):
        return None
    flag = Flag("incomplete", f"The code looks unfinished: {listed(found)}.")
    if candidate.attended or candidate.rejections.get("stubs"):  # a stub may be meant, as in an abstract class
        return flag
    advice = "Finish what the description asks for, and remove the rest."
    return Deny(f"{flag.text}\n{advice} If it is right as it is, finish again: a person will be asked to look.")


def find_stubs(repo: Repo, base: str, tree: str) -> list[Finding]:
    found: dict[tuple[str, int], Finding] = {}
    for source in new_code(repo, base, tree):
        for node in source.nodes:
            if syntax.line(node) in source.lines and (what := _unfinished(node, source)):
                found.setdefault((source.path, syntax.line(node)), source.finding(node, what))
    return list(found.values())


def _unfinished(node: "Node", source: Source) -> str | None:
    """A TODO beside working code is only a note. One that was in the file before has only moved."""
    is_note = is_comment(node) or is_docstring(node)
    if not (is_note or node.type in EXITS):
        return None
    words = syntax.text(node).strip()
    is_old = syntax.text(source.root).count(words) <= source.before.count(words)
    if is_note and not is_old:
        if ADMISSION.search(words):
            return "says that the work is not done"
        if MARK.search(words) and _is_in_empty_body(node):
            return "has a TODO in place of code"
    elif not is_old and UNIMPLEMENTED.match(words) and not _is_deliberate(node):
        return "is not implemented"
    return None


def _is_in_empty_body(note: "Node") -> bool:
    """Python puts a block's first comment before the block."""
    if not (owner := note.parent):
        return False
    body = owner.child_by_field_name("body") or owner.child_by_field_name("consequence") or owner
    return all(DOES_NOTHING.fullmatch(syntax.text(each)) for each in statements(body))


def _is_deliberate(node: "Node") -> bool:
    """Python raises NotImplementedError in a method that subclasses must supply."""
    around = [each for each in syntax.ancestors(node) if each.type in (*FUNCTIONS, "class_definition")]
    if len(around) < 2 or around[1].type != "class_definition":
        return False
    name = syntax.text(around[1].child_by_field_name("name"))
    module = syntax.text([*syntax.ancestors(node)][-1])
    return bool(ABSTRACT.search(syntax.text(around[1])) or re.search(rf"class \w+\(.*\b{name}\b", module))
