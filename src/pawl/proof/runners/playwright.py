"""Playwright Test, with a probe that adds the job's files and a reporter to its arguments."""

import re
import shlex
import shutil

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|[ /])playwright test( |$)"
CHROMIUMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
NO_BROWSER = re.compile(
    r"(Error: )?browser\w*\.\w+: (.*([Ee]xecutable doesn't exist|distribution .* is not found) at .*)"
)


def prepare(job: Job) -> None:
    preload(job, "for_playwright.cjs")
    job.command = f'PATH={shlex.quote(str(job.folder / "node_modules/.bin"))}:"$PATH"\n{job.command}'
    if chromium := next(filter(None, map(shutil.which, CHROMIUMS)), None):
        job.command = f"export PAWL_CHROMIUM={shlex.quote(chromium)}\n{job.command}"


def read(job: Job, log: str, code: int) -> list[Case] | None:
    """A test whose browser is not installed says nothing about the code, so it is left out."""
    cases = events.read(job, "playwright")
    return cases and [case for case in cases if not NO_BROWSER.match(case.text)]


def gaps(job: Job) -> list[str]:
    missing = {found[2] for case in events.read(job, "playwright") or () if (found := NO_BROWSER.match(case.text))}
    fix = "Run `npx playwright install`, or put Chromium on PATH."
    return [f"Playwright's tests lack a browser: {'; '.join(sorted(missing))}. {fix}"] if missing else []


def merge_with_unit_tests(own: list[Case], others: list[Case]) -> list[Case]:
    """Playwright and the unit runners match the same file names by default, and cannot load each other's tests.

    A file in which one side found tests is not failed by the other.
    """

    def without_strays(cases: list[Case], rivals: list[Case]) -> list[Case]:
        taken = {case.id.partition("::")[0] for case in rivals if "::" in case.id}
        return [case for case in cases if case.id not in taken]

    return without_strays(others, own) + without_strays(own, others)
