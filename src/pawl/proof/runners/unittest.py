"""unittest, and Django's runner on top of it, with a probe that Python loads as `sitecustomize`."""

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.pytest import keep_python_path

STARTED_BY = r"(-m ?unittest|(manage\.py|django-admin|-m ?django) test|python[\d.]* (\S*/)?(run)?tests?\.py)( |$)"
FILTER = "each file"


def prepare(job: Job) -> None:
    events.install(job)
    (job.scratch / "sitecustomize.py").write_text(f"import {events.PACKAGE}.for_unittest\n")
    job.prepend("PYTHONPATH", str(job.scratch), ":")
    keep_python_path(job)


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "unittest")
