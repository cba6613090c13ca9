"""Talking to the probes: they read job.json and append one JSON event a line, as things happen.

An event has a `file`, a `name`, a `text` and a `state`. That is an outcome, or `waiting` and `running` on the way
to one, or `loading` and then `loaded` for a file. If the process dies, the last state shows where.
"""

import json
import shutil
from pathlib import Path

from pawl.proof.runners.job import NEVER_RAN, UNFINISHED, Case, Job

PACKAGE = "pawl_probes"


def install(job: Job) -> Path:
    """Copy the probes beside the job that they serve, and return their folder."""
    folder = job.scratch / PACKAGE
    if not folder.exists():
        shutil.copytree(Path(__file__).parent / "probes", folder, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def describe(job: Job) -> None:
    """Write job.json, after every adapter has prepared the job."""
    names = {str(file): names for file, names in job.names.items()}
    facts = {"only": job.only, "names": names, "titles": job.title_pattern, "without": job.without, "added": job.added}
    (job.scratch / "job.json").write_text(json.dumps(facts, default=str))


def read(job: Job, runner: str) -> list[Case] | None:
    reports = sorted(job.scratch.glob(f"{runner}-*.jsonl"))
    cases, waiting, running = [], {}, {}
    for report in reports:
        for line in report.read_bytes().split(b"\n")[:-1]:  # the last is empty, or was cut short by a kill
            event = json.loads(line)
            test, state = job.test_id(event["file"], event["name"]), event["state"]
            if state == "waiting":
                waiting[test] = Case(test, "failed", NEVER_RAN)
            elif state in ("running", "loading"):
                why = event["text"] or UNFINISHED
                running[report, test] = Case(test, "failed", why, "run" if state == "running" else "build")
            else:
                running.pop((report, test), None)
                if state != "loaded":
                    cases.append(Case(test, state, event["text"]))
    cases += running.values()
    seen = {case.id for case in cases}
    return cases + [case for test, case in waiting.items() if test not in seen] if reports else None
