"""What a test command holds against the code apart from failing tests, in a form that two runs can be compared in."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

# A coverage threshold that was missed, in the words of coverage.py, pytest-cov, vitest, jest, c8, nyc and node.
SHORTFALL = re.compile(r"^.*\bcoverage\b.*(?:less than fail-under|not reached|does not meet|not met).*", re.I | re.M)
DIAGNOSTIC = re.compile(r"^[\w./-]+\.\w+[:(]\d+.*(?:\berror\b|\b[A-Z]+\d+\b).*", re.M)  # of a compiler or a linter
PERCENTAGE = re.compile(r"\d+(?:\.\d+)?(?=%)|(?<=total of )\d+(?:\.\d+)?")


def complaints_in(output: str, failures: str) -> list[str]:
    """`failures` is the output of the tests that failed."""
    return [*SHORTFALL.findall(output), *(line for line in DIAGNOSTIC.findall(output) if line not in failures)]


def worsened(before: Sequence[str], after: Sequence[str], changed: Collection[str]) -> list[str]:
    """Coverage that has fallen, and errors that are new in a changed file."""
    counts, coverage = Counter(map(_wording, before)), {_wording(line): _coverage(line) for line in before}
    worse = []
    for line in after:
        counts[_wording(line)] -= 1
        if SHORTFALL.match(line):
            if _coverage(line) < coverage.get(_wording(line), 100):
                worse.append(line)
        elif counts[_wording(line)] < 0 and _is_about(line, changed):
            worse.append(line)
    return worse


def _wording(line: str) -> str:
    return re.sub(r"\d+(\.\d+)?", "", line)


def _coverage(line: str) -> float:
    """The line also gives the threshold, which is the higher figure."""
    return min(map(float, PERCENTAGE.findall(line)), default=100)


def _is_about(line: str, paths: Collection[str]) -> bool:
    """A tool names files from the folder that it runs in."""
    file = re.split(r"[:(]", line)[0].removeprefix("./")
    return any(f"/{path}".endswith(f"/{file}") for path in paths)
