"""bun's own runner, read from its JUnit XML."""

import os
import re
import shlex
from collections.abc import Iterator
from xml.etree import ElementTree

from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.junit import verdict

STARTED_BY = r"(^| )bun test( |$)"
FILTER = "all files"
OUTSIDE_ANY_TEST = ("(unnamed)", "(unhandled error)")  # a hook that failed, or a file that did not load
# It stays first on PATH for `bun run`, whose script may call `bun test`.
BUN = """own={own}
rest=${{PATH%%"$own"*}}${{PATH#*"$own"}}
[ "$1" = test ] || exec "$(PATH=$rest; command -v bun)" "$@"
shift
for word; do shift; case $word in --bail|--bail=*) ;; *) set -- "$@" "$word";; esac; done
PATH=$rest bun test --reporter=junit --reporter-outfile={scratch}/bun-$$.xml {chosen} "$@" || : >{scratch}/runner-failed
"""


def prepare(job: Job) -> None:
    folder = str(job.scratch / "bin")
    words = [f"./{os.path.relpath(path, job.folder)}" for path in job.only]
    if job.names and not re.search(r"bun test.* (-t|--test-name-pattern|--grep)", job.recipe):
        words.append(f"--test-name-pattern={job.title_pattern}")
    chosen = shlex.join(words)
    job.script("bun", BUN.format(own=shlex.quote(f"{folder}:"), scratch=shlex.quote(str(job.scratch)), chosen=chosen))
    job.prepend("PATH", folder, ":")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    try:
        reports = [ElementTree.parse(path).getroot() for path in sorted(job.scratch.glob("bun-*.xml"))]
    except ElementTree.ParseError:  # cut short by a kill
        return None
    cases = [case for report in reports for file in report for case in _cases(job, file, [])]
    return cases if reports or "No tests found" in log else None


def _cases(job: Job, group: ElementTree.Element, names: list[str]) -> Iterator[Case]:
    for item in group:
        name, file = item.get("name", ""), item.get("file", "")
        if item.tag == "testsuite":
            yield from _cases(job, item, [*names, name])
        elif item.tag == "testcase":
            test = job.test_id(file, "::".join(names if name in OUTSIDE_ANY_TEST else [*names, name]))
            outcome, text = verdict(item)
            yield Case(test, "skipped" if outcome == "passed" and _is_meant_to_fail(job, item) else outcome, text)


def _is_meant_to_fail(job: Job, test: ElementTree.Element) -> bool:
    """The report shows `test.failing` as a pass."""
    file, line = job.folder / test.get("file", ""), int(test.get("line", 0))
    return file.is_file() and b".failing" in b"".join(file.read_bytes().split(b"\n")[line - 1 : line])
