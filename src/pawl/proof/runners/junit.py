"""Any command that writes JUnit XML to `{junit}` or $PAWL_JUNIT: one file, or a folder of them."""

import os
import re
import shlex
from collections.abc import Iterator
from xml.etree import ElementTree

from pawl.proof.results import Outcome
from pawl.proof.runners.job import Case, Job

# Where a dotted class name is looked for when the report names no file.
SOURCES = ("{}.py", "src/test/java/{}.java", "src/test/kotlin/{}.kt")


def prepare(job: Job) -> None:
    report = shlex.quote(str(job.scratch / "junit.xml"))
    files = shlex.join(f"./{os.path.relpath(path, job.folder)}" for path in job.only)  # "./" so that none is a flag
    values = {"junit": report, "tests": files}
    command = re.sub(r"""(["']?)\{(junit|tests)\}\1""", lambda found: values[found[2]], job.command)
    job.command = f"export PAWL_JUNIT={report}\n{command}"


def read(job: Job, log: str, code: int) -> list[Case] | None:
    place = job.scratch / "junit.xml"
    reports = sorted(place.rglob("*.xml")) if place.is_dir() else [place]
    try:
        cases = [
            case for report in reports for case in _cases(job, ElementTree.fromstring(report.read_bytes().lstrip()), "")
        ]
    except (OSError, ValueError, LookupError, ElementTree.ParseError):
        return None
    if code and not any(case.outcome == "failed" for case in cases):
        why = f"The command ended with exit code {code} though its report has no failure: it may have stopped early."
        cases += [Case(file, "failed", f"{why}\n{log}") for file in {case.id.partition("::")[0] for case in cases}]
    return cases if reports else None


def _cases(job: Job, element: ElementTree.Element, file: str) -> Iterator[Case]:
    """junitparser's own walk misses a case that is in no suite, which is how Node writes them."""
    file = element.get("file") or element.get("filepath") or file
    if element.tag != "testcase":
        for child in element:
            yield from _cases(job, child, file)
        return
    test = _test_id(job, file, element.get("classname", ""), element.get("name", ""))
    yield Case(test, *verdict(element))


def verdict(element: ElementTree.Element) -> tuple[Outcome, str]:
    from junitparser import Skipped, TestCase

    test = TestCase.fromelem(element)
    if faults := [result for result in test.result if not isinstance(result, Skipped)]:
        return "failed", "\n".join(f"{fault.message or ''}\n{fault.text or ''}" for fault in faults)
    skipped = test.is_skipped or element.get("status") in ("notrun", "disabled", "skipped")
    return "skipped" if skipped else "passed", ""


def _test_id(job: Job, file: str, group: str, name: str) -> str:
    parts = group.split(".")
    for count in range(len(parts), 0, -1):
        for source in SOURCES:
            if os.path.isfile(job.folder / (path := source.format("/".join(parts[:count])))):
                return job.test_id(path, "::".join([*parts[count:], name]))
    return job.test_id(file or group or name, name if file or group else "")
