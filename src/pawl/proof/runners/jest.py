"""jest, with a probe that adds the job's files and a reporter to its arguments."""

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|[ /])jest(\.js)?( |$)"
FILTER = "all files"


def prepare(job: Job) -> None:
    preload(job, "for_jest.cjs")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "jest")
