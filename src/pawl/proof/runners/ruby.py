"""minitest and RSpec, with a probe that every Ruby process loads, so that it reaches them through rake too."""

from pathlib import Path

from pawl.proof.runners import events
from pawl.proof.runners.job import Case, Job
from pawl.workspace.packages.reading import file_matches

STARTED_BY = r"(^|[ /])(rspec|minitest|rails test|rake( \S*(test|spec)\S*|$)|ruby .*test\S*)( |$)"
FILTER = "each file"


def applies(folder: Path) -> bool:
    """rake starts test-unit by the same words."""
    return not any(file_matches(path, rb"test-unit") for path in (folder / "Gemfile", *folder.glob("*.gemspec")))


def prepare(job: Job) -> None:
    (job.scratch / "ruby-without").write_text("".join(f"{path}\n" for path, name in job.without if not name))
    job.prepend("RUBYLIB", str(events.install(job)), ":")
    job.prepend("RUBYOPT", "-rpawl_for_ruby", " ")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    cases = events.read(job, "ruby")
    return [] if cases is None and job.without and not code else cases  # no file was left to load minitest
