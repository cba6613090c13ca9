"""AVA, with a probe that selects the job's files and reports each test."""

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|[ /])ava( |$)"
FILTER = "all files"


def prepare(job: Job) -> None:
    preload(job, "for_ava.cjs")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "ava")
