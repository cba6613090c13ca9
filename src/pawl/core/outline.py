"""Where the functions, classes and tests of a source file are. It goes by indentation, so it suits any language."""

import re
from collections.abc import Sequence
from typing import NamedTuple

SOURCE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?|vue|svelte|java|kt|scala|rb|php|cs|swift|dart|exs?|lua|c|cc|cpp|h|sh)$")
KEYWORDS = "def|class|func|function|fn|fun|void|type|struct|enum|trait|interface|mod"
MODIFIERS = r"(?:(?:export|default|async|public|private|protected|static|final|pub|pub\(\w+\)) )*"
HEADER = re.compile(
    rf"""\s*{MODIFIERS}(?:{KEYWORDS})\*?[ ](?:\([^)]*\)[ ])?(\w+)
       | (?:export[ ])?(?:const|let|var)[ ](\w+)
       | ([A-Z_][A-Z\d_]+)[ ]?[:=]
       | \s*(?:describe|suite|it|test)\b(?:\.\w+(?:\(.*?\))?)*?\(\s*(?:'(.+?)'|"(.+?)"|`(.+?)`)""",
    re.VERBOSE,
)
METHOD = re.compile(  # of a language that has no keyword for one
    r"\s+(?!(?:if|for|while|switch|catch|return|else|new|await)\b)(?:[\w<>\[\]]+ )*#?(\w+)\([^()]*\)[^(){};=]*\{\s*$"
)
LONG_STRING = re.compile(r"(\"\"\"|''').*?\1", re.DOTALL)
BODY_LINE = f"\n{' ' * 80}..."  # stands in for a line of a string, however that is indented
CLASS = re.compile(rf"\s*{MODIFIERS}(?:abstract )?(?:class|trait|interface|mod) ")
PREAMBLE = ("@", "#", "//", "/*")  # decorators, attributes and comments belong to the definition below them
CLOSERS = (")", "]", "}")


class Definition(NamedTuple):
    names: tuple[str, ...]  # those of the definitions around it, then its own
    lines: range  # counted from 0


def is_source(path: str) -> bool:
    return bool(SOURCE.search(path))


def functions(lines: Sequence[str]) -> list[Definition]:
    """The outermost definitions, with each class's methods in place of the class. An example in a docstring is none."""
    code = LONG_STRING.sub(lambda string: '""' + BODY_LINE * string[0].count("\n"), "\n".join(lines)).split("\n")
    found = definitions(code, methods=True)
    outer = {each.names[:-1] for each in found}
    classes: set[tuple[str, ...]] = {()}
    for each in found:
        if each.names in outer and each.names[:-1] in classes and CLASS.match(_header(code, each)):
            classes.add(each.names)
    return [each for each in found if each.names not in classes and each.names[:-1] in classes]


def _header(lines: Sequence[str], definition: Definition) -> str:
    return next((lines[number] for number in definition.lines if HEADER.match(lines[number][:300])), "")


def definitions(lines: Sequence[str], methods: bool = False) -> list[Definition]:
    """In the order of the file, so each comes before those inside it."""
    found: list[Definition] = []
    around: list[Definition] = []
    for number, line in enumerate(lines):
        if header := HEADER.match(line[:300]) or (methods and METHOD.match(line[:300])):
            around = [outer for outer in around if number in outer.lines]
            names = (*(around[-1].names if around else ()), next(filter(None, header.groups())))
            found.append(Definition(names, range(_start(lines, number), _end(lines, number))))
            around.append(found[-1])
    return found


def _start(lines: Sequence[str], header: int) -> int:
    start, depth = header, _indent(lines[header])
    for number in reversed(range(header)):
        if _indent(lines[number]) == depth and lines[number].lstrip().startswith(PREAMBLE):
            start = number
        elif not _is_inside(lines[number], depth):
            break
    return start


def _end(lines: Sequence[str], header: int) -> int:
    end, depth = header + 1, _indent(lines[header])
    for number in range(end, len(lines)):
        if not _is_inside(lines[number], depth):
            break
        if lines[number].strip():
            end = number + 1
    return end


def _is_inside(line: str, depth: int) -> bool:
    return not line.strip() or _indent(line) > depth or (_indent(line) == depth and line.lstrip().startswith(CLOSERS))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
