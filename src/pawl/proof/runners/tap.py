"""node-tap. Each test file has a process of its own, in which a probe keeps a copy of the TAP that it prints."""

import re
from collections.abc import Iterator

from pawl.proof.results import Outcome
from pawl.proof.runners.job import UNFINISHED, Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|(npx|exec|nyc|c8|yarn|pnpm|=\S*) |/)tap( |$)"  # after any other word it names a reporter
SUBTEST = re.compile(r"( *)# Subtest(?:: (.*))?")
POINT = re.compile(r"( *)(not )?ok\b(?: \d+)?(?: -)? ?(.*?)(?: +# *(?i:(skip|todo)\b|time=).*)?")
DETAILS = re.compile(r"(?ms)^( +)---$.*?^\1\.\.\.$")  # the YAML that follows a result


def prepare(job: Job) -> None:
    preload(job, "for_tap.cjs")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    copies = [path.read_text(errors="replace").partition("\n") for path in sorted(job.scratch.glob("*.tap"))]
    cases = [case._replace(id=job.test_id(file, case.id)) for file, _, text in copies for case in parse(text)]
    return cases if copies or (job.scratch / "tap-started").exists() else None


def parse(text: str) -> Iterator[Case]:
    """A case for each subtest, by its name. Assertions count toward their subtest, or else toward the file."""
    names: list[str] = []
    failures: list[list[str]] = [[]]  # for the file, and for each subtest that is open
    has_plan = has_subtests = False
    for line, details in _lines(text):
        if found := SUBTEST.fullmatch(line):
            names.append(found[2] or "")
            failures.append([])
        elif found := POINT.fullmatch(line):
            failed = bool(found[2]) and not found[4]
            failures[-1] += [f"{line.strip()}\n{details}"] * failed
            if len(found[1]) // 4 < len(names):  # it closes the subtest
                own, has_subtests = failures.pop(), True
                yield Case("::".join(names), _outcome(failed, bool(found[4])), "\n".join(own))
                names.pop()
            elif found[4]:
                yield Case("::".join([*names, found[3]]), "skipped")
        elif re.match(r"1\.\.\d", line):
            has_plan = True
    if names or not has_plan:
        yield Case("::".join(names), "failed", f"{UNFINISHED}\n{text}")
    elif failures[0] or not has_subtests:
        yield Case("", _outcome(bool(failures[0]), bool(re.search(r"(?m)^1\.\.0", text))), text)


def _outcome(failed: bool, skipped: bool) -> Outcome:
    return "failed" if failed else "skipped" if skipped else "passed"


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line, with the details below it. Those may quote anything, so they are not read as TAP."""
    start = 0
    for block in [*DETAILS.finditer(text), None]:
        *lines, last = text[start : block.start() if block else None].rstrip("\n").split("\n")
        yield from ((line, "") for line in lines)
        yield last, block[0] if block else ""
        start = block.end() if block else 0
