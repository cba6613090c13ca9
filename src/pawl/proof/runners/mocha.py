"""mocha, with a probe that selects the job's tests and reports each one."""

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|[ /])(_|ts-)?mocha(\.js)?( |$)"
FILTER = "each file"


def prepare(job: Job) -> None:
    preload(job, "for_mocha.cjs")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    cases = events.read(job, "mocha")
    return [] if cases is None and "No test files found" in log else cases
