"""node's own runner, with a reporter and a script that each test file's process loads first."""

import json
import re

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job

STARTED_BY = r"(^|[ /])(node|tsx) (.* )?--test( |$)"
FILTER = "each file"


def prepare(job: Job) -> None:
    preload(job, "for_node.cjs")
    reporter = (events.install(job) / "node_reporter.mjs").as_uri()
    # Among several reporters each needs a destination, which the command's own may have gone without.
    lacking = re.search(r"--test-reporter[ =]", job.recipe) and "--test-reporter-destination" not in job.recipe
    destinations = " --test-reporter-destination=stdout" * (2 if lacking else 1)
    job.prepend("NODE_OPTIONS", f"--test-reporter={reporter}{destinations}", " ")


def preload(job: Job, probe: str) -> None:
    """Have every node process load `probe`, so that it reaches the runner through any package manager."""
    for name in [probe, "keep_options.cjs"] if "NODE_OPTIONS=" in job.recipe else [probe]:
        job.prepend("NODE_OPTIONS", f"--require {json.dumps(str(events.install(job) / name), ensure_ascii=False)}", " ")
    job.command = re.sub(r"\bNODE_OPTIONS=", 'NODE_OPTIONS="$NODE_OPTIONS "', job.command)


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "node")
