"""What a test run showed, and whether that meets a feature's evidence."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pawl.core.text import clip, some

Outcome = Literal["passed", "failed", "skipped"]
SEVERITY: tuple[Outcome, ...] = ("passed", "skipped", "failed")
MAX_FAILURE = 4_000  # characters


def split_id(test_id: str) -> tuple[str, str]:
    """The path, tidied, and the name within it, which is empty for a whole file or folder."""
    path, _, name = test_id.strip().partition("::")
    return posixpath.normpath(path.replace("\\", "/")), name


def covers(evidence: str, test_id: str) -> bool:
    """Whether `test_id` is `evidence` or lies in it: in that folder, file or class, or as one of its cases."""
    (path, name), (test_path, test_name) = split_id(evidence), split_id(test_id)
    if not name:
        return path in (".", test_path) or test_path.startswith(path + "/")
    inside = ("::", "/") if path.endswith(".go") else ("::", "[")
    return path == test_path and (name == test_name or test_name.startswith(tuple(name + mark for mark in inside)))


def overlap(one: str, other: str) -> bool:
    return covers(one, other) or covers(other, one)


class IdIndex:
    """Answers `covers` for many ids at once, in their order, without comparing each with each."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._inside: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._exact: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        for number, id in enumerate(ids):
            self._exact[split_id(id)].append((number, id))
            for place in set(_places(id)):
                self._inside[place].append(id)

    def inside(self, item: str) -> list[str]:
        """The ids that `item` covers."""
        return self._inside.get(split_id(item), [])

    def around(self, item: str) -> list[str]:
        """The ids that cover `item`."""
        return [id for _, id in sorted(each for place in set(_places(item)) for each in self._exact.get(place, ()))]

    def overlaps(self, item: str) -> bool:
        return bool(self.inside(item) or self.around(item))


def _places(test_id: str) -> Iterator[tuple[str, str]]:
    """Everything that covers it, as `split_id` gives that."""
    path, name = split_id(test_id)
    yield from ((".", ""), (path, ""), (path, name))
    yield from ((path[: slash.start()], "") for slash in re.finditer("/", path))
    marks = "(?=::|/)" if path.endswith(".go") else r"(?=::|\[)"
    yield from ((path, name[: mark.start()]) for mark in re.finditer(marks, name))


@dataclass
class Results:
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by test id; a file that won't load is one entry
    failures: dict[str, str] = field(default_factory=dict)  # the output of each failed test
    output: str = ""
    seconds: float = 0
    problem: str | None = None  # there was no report, or time ran out
    timed_out: bool = False
    by_exit_code: bool = False  # a command gave no report
    gaps: list[str] = field(default_factory=list)  # a sentence for each part of the command that went unseen
    runners: dict[str, int] = field(default_factory=dict)  # how many tests passed under each that the command starts
    # By folder, where all of its tests were run and the command failed for another reason than a failing test.
    objections: dict[str, str] = field(default_factory=dict)
    complaints: dict[str, list[str]] = field(default_factory=dict)  # the lines of each that can be compared
    deselected: list[str] = field(default_factory=list)  # the skipped tests that the command itself leaves out

    def add(self, test_id: str, outcome: Outcome, text: str = "") -> None:
        """Where two tests share an id, the worse outcome stands."""
        self.outcomes[test_id] = max(outcome, self.outcomes.get(test_id, outcome), key=SEVERITY.index)
        if outcome == "failed":
            self.failures.setdefault(test_id, clip(text.strip(), MAX_FAILURE))
        elif (outcome, text) == ("skipped", "deselected"):
            self.deselected.append(test_id)

    def unmet(self, evidence: Sequence[str]) -> dict[str, str]:
        """Each item that was not seen passing, and why. A run that hung proves nothing."""
        ran, failing = IdIndex(self.outcomes), IdIndex(self.failures)
        return {item: why for item in evidence if (why := self._why_not(item, ran, failing))}

    def summary(self) -> str:
        counts = Counter(self.outcomes.values())
        parts = [", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "failed", "skipped") if counts[kind])]
        if not counts and not self.problem:
            parts = [f"No tests ran.\n{clip(self.output, MAX_FAILURE)}".strip()]
        parts += [self.problem or "", self._first_of(list(self.failures)) if self.failures else ""]
        return "\n\n".join(filter(None, [*parts, *self.objections.values()]))

    def _why_not(self, item: str, ran: IdIndex, failing: IdIndex) -> str | None:
        tests = ran.inside(item)
        if not tests and self.outcomes.get(file := split_id(item)[0]) == "passed":
            tests = [file]  # an exit code tells only of whole files
        failed = [test for test in tests if self.outcomes[test] == "failed"]
        skipped = [test for test in tests if self.outcomes[test] == "skipped"]
        if self.timed_out:
            return "\n".join([self.problem or "The tests timed out.", *map(self._failure, failed[:1])])
        if failed:
            return self._first_of(failed)
        if skipped:
            return f"Skipped, deselected or expected to fail, which is not passing: {some(skipped)}"
        return None if tests else self._why_unseen(item, ran, failing)

    def _why_unseen(self, item: str, ran: IdIndex, failing: IdIndex) -> str:
        if around := failing.around(item):
            return self._failure(around[0])
        if self.problem:
            return self.problem
        if beside := ran.inside(split_id(item)[0]):
            return f"{item} is not in the test report. That file has: {some(beside)}"
        cause = self._failure(next(iter(self.failures))) if self.failures else clip(self.output, MAX_FAILURE)
        return f"{item} is not in the test report: no such test ran.\n{cause}".strip()

    def _first_of(self, failed: Sequence[str]) -> str:
        return self._failure(failed[0]) + (f"\nAlso failed: {some(failed[1:])}" if failed[1:] else "")

    def _failure(self, test: str) -> str:
        return f"{test} failed:\n{self.failures.get(test, '')}".strip()
