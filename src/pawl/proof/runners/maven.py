"""Maven, steered through MAVEN_OPTS and read from the reports of Surefire and Failsafe."""

import shlex

from pawl.proof.runners import jvm
from pawl.proof.runners.job import Case, Job

STARTED_BY = r"(^|[ /])mvnw? (.* )?(test|integration-test|verify|package|install)( |$)"
FILTER = "each file"
PROPERTIES = (
    "maven.test.failure.ignore=true",  # the report is the verdict, and the next module must run too
    "surefire.skipAfterFailureCount=0",
    "failIfNoTests=false",
    "surefire.failIfNoSpecifiedTests=false",
    "failsafe.failIfNoSpecifiedTests=false",
    "it.failIfNoSpecifiedTests=false",
)

# No property leaves a test out of compilation, so this stands in for javac and takes it off the list of files.
COMPILER = """for word; do
  case $word in @*) grep -vF {patterns} "${{word#@}}" >{kept}.$$; word=@{kept}.$$;; esac
  shift
  set -- "$@" "$word"
done
exec "${{JAVA_HOME:+$JAVA_HOME/bin/}}javac" "$@"
"""


def prepare(job: Job) -> None:
    properties = list(PROPERTIES)
    if classes := jvm.classes(job):
        # Surefire would run a Failsafe class that it is given by name.
        unit = ",".join(_pattern(name, methods) for name, methods in classes if not name.endswith("IT"))
        integration = ",".join(_pattern(name, methods) for name, methods in classes if name.endswith("IT"))
        properties += [f"test={unit or 'NoClass'}", f"it.test={integration or 'NoClass'}"]
    if files := jvm.left_out(job):
        patterns = " ".join(f"-e {shlex.quote(file)}" for file in files)
        compiler = job.script(
            "compiler", COMPILER.format(patterns=patterns, kept=shlex.quote(str(job.scratch / "kept")))
        )
        properties += ["maven.compiler.fork=true", f"maven.compiler.executable={compiler}"]
    job.prepend("MAVEN_OPTS", " ".join(f"-D{each}" for each in properties), " ")


def _pattern(name: str, methods: list[str]) -> str:
    """The stars take in nested classes, and the cases of a parameterised test."""
    return f"{name}*#{'+'.join(f'{method}*' for method in methods)}" if methods else f"{name}*"


def read(job: Job, log: str, code: int) -> list[Case] | None:
    return jvm.read(job, log, code, {"surefire-reports", "failsafe-reports"})
