"""vitest, with a probe that adds the job's files and a reporter to its arguments."""

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.node import preload

STARTED_BY = r"(^|[ /])vitest(\.mjs)?( |$)"
FILTER = "all files"


def prepare(job: Job) -> None:
    preload(job, "for_vitest.cjs")
    # Node itself loads what is in a node_modules. Vite loads the rest, and may refuse a file outside its root.
    (reporter := job.scratch / "node_modules/reporter.mjs").parent.mkdir()
    reporter.write_text(f'export {{ default }} from "../{events.PACKAGE}/vitest_reporter.mjs";\n')


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return events.read(job, "vitest")
