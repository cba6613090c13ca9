"""Why a test failed, in one line, and whether another program's output repeats that."""

import re
from collections.abc import Iterable, Mapping

from pawl.core.redact import printable
from pawl.proof.results import split_id

ERROR = re.compile(r"(?m)^E {3,}(\S.*)|^ *([\w.]*(?:Error|Exception)\b.*)")  # pytest's mark, or an exception's name
LONGEST = 200


def reason_of(failure: str) -> str:
    text = printable(failure).strip()
    line = (found[1] or found[2]) if (found := ERROR.search(text)) else text.partition("\n")[0]
    return line.strip()[:LONGEST]


def repeats_a_failure(output: str, failures: Mapping[str, str]) -> bool:
    """Whether `output` is that of a program that ran these tests."""
    marks = [*(id for id in failures if split_id(id)[1]), *filter(None, map(reason_of, failures.values()))]
    plain = printable(output)
    return any(mark in plain for mark in marks)


def faults_the_files(output: str, files: Iterable[str], failures: Mapping[str, str]) -> bool:
    """Whether `output` objects to how these test files are written, as a linter does, and not to their failing."""
    return any(path in output for path in files) and not repeats_a_failure(output, failures)
