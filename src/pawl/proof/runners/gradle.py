"""Gradle, steered by an init script and read from its JUnit XML."""

import json
import re
import shlex

from pawl.proof.runners import events, jvm
from pawl.proof.runners.job import Case, Job

STARTED_BY = r"(^|[ /])gradlew? (.* )?\S*(\b(test|check|build)|Test)( |$)"
FILTER = "each file"
PROGRAM = re.compile(r"(?<![^\s/;&|(])gradlew?(?= )")


def prepare(job: Job) -> None:
    classes = jvm.classes(job)
    tests = [f"*{name}*.{method}*" for name, methods in classes for method in methods or [""]] if job.names else []
    facts = {"only": [name for name, _ in classes], "tests": tests, "without": jvm.left_out(job)}
    (job.scratch / "gradle.json").write_text(json.dumps(facts))
    flags = shlex.join(["--no-daemon", "--continue", "--init-script", str(events.install(job) / "for_gradle.gradle")])
    job.command = PROGRAM.sub(lambda program: f"{program[0]} {flags}", job.command)


def read(job: Job, log: str, code: int) -> list[Case] | None:
    """Without the init script, a task that Gradle thinks up to date would pass for one that has no tests."""
    return jvm.read(job, log, code, {"test-results"}) if (job.scratch / "gradle-started").exists() else None
