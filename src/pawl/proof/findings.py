"""What a check reports, in a form that can be compared between two trees."""

import os
import re
from collections.abc import Collection

from pawl.core.redact import printable
from pawl.workspace.checks.tools import is_a

EXTENSION = re.compile(r"\w(\.\w+)(?!\w|\.\w|\(\D)")
NUMBER = re.compile(r"(?<![A-Za-z\d])\d+")  # not in a code such as E501
QUOTED_SOURCE = re.compile(r"[\s>]*\d*\s*[|│]")
STACK_FRAME = re.compile(r'\s+(at |File ".*", line \d)')  # of a tool that has crashed
BELOW_A_FILE = re.compile(r"\s*\d+:")  # eslint names each file once, and grep does not name its only one
FAILED_HOOK = re.compile(r".*\.Failed$")  # of pre-commit
GO_TEST_ERROR = re.compile(r"^(vet: (?:.*/)?)[^/:]+_test\.go:.*")


def findings_in(output: str, extensions: Collection[str]) -> list[tuple[str, str]]:
    """Each line that names a file or a place in one, as what to compare and what to show.

    Numbers are left out of the comparison, since an edit moves every line below it.
    """
    found, file, previous = [], "", ""
    for line in printable(output).splitlines():
        if line.lstrip().startswith("--> "):  # rustc and ruff put the message on the line above
            line = f"{line.strip()} {previous}"
        if QUOTED_SOURCE.match(line) or STACK_FRAME.match(line) or " note: " in line:
            continue
        if BELOW_A_FILE.match(line):
            found.append(f"{file} {line.strip()}".strip())
        elif FAILED_HOOK.match(line) or any(each in extensions for each in EXTENSION.findall(line)):
            found.append(file := line.strip())
        previous = line
    return [(_comparable(line), line) for line in found]


def _comparable(line: str) -> str:
    """go vet names only the first compile error in a package's tests, so mending one uncovers another that is old."""
    return " ".join(NUMBER.sub("", GO_TEST_ERROR.sub(r"\1", line)).split())


def only_misses_names(output: str, paths: Collection[str]) -> bool:
    """Whether all that a type checker has against these tests is that they use what has yet to be written."""
    found = findings_in(output, {os.path.splitext(path)[1] for path in paths})
    own = [line for _, line in found if " " in line and any(path in line for path in paths)]
    return bool(own) and all(is_a("missing_name", line) for line in own)
