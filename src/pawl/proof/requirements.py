"""What each held-out test asks for, in words that its builder may hear.

The words come from the test's source. Those in a test report could be written by the code under test.
"""

import re

from pawl.proof.results import split_id

DECLARATION = re.compile(
    r"""^[ \t]*(?:
        (?:async\ )?def\ (test\w*)
      | func\ (Test\w*)
      | (?:\#\[[\w:]*test\b|@Test\b)[^{]*?(?:fn|void|fun)\ (\w+)
      | (?:it|test)(?:\.\w+)*(?:\(.*\))?\(\s*['"`](.+?)['"`]\s*,
    )""",
    re.VERBOSE | re.MULTILINE,
)
STATED = re.compile(r"""Requirement:[ \t]*(.+?)[ \t]*(?:\"\"\"|'''|\*/)?[ \t\r]*$""", re.MULTILINE)
VALUE = re.compile(r"""(?<!\w)(['"`]).*?\1(?!\w)|-?\w*\d(?:[\w.]*\w)?""")  # quoted text, or a word with a digit
PROSE = re.compile(r"""['"/]((?:README|CHANGE(?:LOG|S)|HISTORY|NEWS)(?:\.(?:md|rst|txt))?)['"]""", re.IGNORECASE)
LONGEST = 200  # characters


def requirements(source: str, description: str) -> dict[str, str]:
    """By test name: the `Requirement:` comment above the test or on the line below its name, or else that name."""
    found, start = {}, 0
    for declared in DECLARATION.finditer(source):
        name = next(filter(None, declared.groups()))
        opening = "\n".join(source[declared.end() :].split("\n")[:2])
        inside = STATED.search(opening) if opening.partition("\n")[2].startswith((" ", "\t")) else None
        stated = STATED.findall(source, start, declared.end())[-1:] or ([inside[1]] if inside else [])
        found[name] = _without_values(stated[0] if stated else _in_words(name), description)
        start = declared.end() + (inside.end() if inside else 0)
    return found


def declared_tests(source: str) -> list[str]:
    """The names of the tests in a file, each as often as it occurs."""
    return [next(filter(None, declared.groups())) for declared in DECLARATION.finditer(source)]


def prose_read_by(source: str) -> list[str]:
    """The documents that a test's source names."""
    return PROSE.findall(source)


def declared_name(test_id: str, names: list[str]) -> str:
    """Which of a file's tests an id in the report belongs to. Empty if none."""
    own = split_id(test_id)[1]
    return max(
        (name for name in names if re.search(rf"(^|::| ){re.escape(name)}($|[\[/( ])", own)), key=len, default=""
    )


def _in_words(name: str) -> str:
    if " " in name:
        return name
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_+", " ", re.sub("^[Tt]est", "", name))
    return words.strip().lower() or "the description as a whole"


def _without_values(text: str, description: str) -> str:
    """A value that the description does not give may be one of the test's inputs."""
    given = {found[0].strip("'\"`") for found in VALUE.finditer(description)} | set(re.findall(r"\w+", description))
    return VALUE.sub(lambda found: found[0] if found[0].strip("'\"`") in given else "...", text)[:LONGEST]
