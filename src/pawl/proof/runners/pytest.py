"""pytest, with a plugin that selects the files and reports each test."""

import re
import shlex

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job

STARTED_BY = r"(^|[ /]|-m)py\.?test( |$)"
FILTER = "each file"


def prepare(job: Job) -> None:
    events.install(job)
    job.prepend("PYTEST_PLUGINS", f"{events.PACKAGE}.for_pytest", ",")
    job.prepend("PYTHONPATH", str(job.scratch), ":")
    if not keep_python_path(job) and re.search(r"\bPYTHONPATH=(?!\S*\$\{?PYTHONPATH)", job.recipe):
        job.prepend("PYTEST_ADDOPTS", shlex.join(["-o", f"pythonpath={shlex.quote(str(job.scratch))}"]), " ")


def keep_python_path(job: Job) -> bool:
    """`PYTHONPATH=src pytest` would hide the probe. Whether the command was of that kind."""
    job.command, count = re.subn(r"\bPYTHONPATH=", 'PYTHONPATH="$PYTHONPATH":', job.command)
    return bool(count)


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "pytest")
