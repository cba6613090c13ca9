"""How long Pawl itself will take over the open features: everything but the model's turns and its tools."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.commands.proof_times import ProofTimes
from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal, journal_paths
from pawl.report.minutes import Part, parts
from pawl.report.words import count, duration

ENOUGH = 10  # features; no older run is read once there are this many
MOST_READ = 20  # journals


def own_time(state: Path, features: int, times: ProofTimes) -> dict[str, Any]:
    """From the latest features, with the suite at its present length. With none, from the dry run's own `times`."""
    measured, sample = _latest(state)
    if sample:
        share, runs = features / sample, [run for part in measured for run in part.runs]
        suites = [run.seconds for run in runs if run.kind == "suite"]
        suite_runs, short_runs = len(suites) * share, (len(runs) - len(suites)) * share
        checks = sum(part.seconds for part in measured if part.span.kind in ("check", "format")) * share
        rest = (sum(part.seconds for part in measured) - sum(suites)) * share - checks
    else:
        suite_runs, short_runs = features, times.short_runs
        checks, rest = times.checks_seconds, short_runs * times.short_run_seconds
    return {
        "seconds": round(suite_runs * times.suite_seconds + checks + rest, 1),
        "checks_seconds": round(checks, 1),
        "suite_runs": round(suite_runs),
        "short_runs": round(short_runs),
        "measured_features": sample,
    }


def own_time_lines(found: dict[str, Any], suite_seconds: float) -> Iterator[str]:
    runs = f"{count(found['suite_runs'], 'run')} of it and {count(found['short_runs'], 'short test run')}"
    checks = f", and {duration(found['checks_seconds'])} of checks and formatters" if found["checks_seconds"] else ""
    yield f"The suite takes {suite_seconds} s. Expect {runs}{checks}."
    sample = found["measured_features"]
    basis = f"going by the last {count(sample, 'feature')}" if sample else "if each feature passes at once"
    yield f"Pawl's own time, without set-up or the model's, may be about {duration(found['seconds'])}, {basis}."


def _latest(state: Path) -> tuple[list[Part], int]:
    """Pawl's parts of the features that were built to their end, and how many those are."""
    found, features = list[Part](), 0
    for path in journal_paths(state)[:MOST_READ]:
        with suppress(PawlError):  # a damaged journal only makes the sample smaller
            journal = Journal(path)
            built = {span.feature for span in journal.all(e.SpanEnded) if span.kind == "session"}
            built &= {end.feature for end in journal.all(e.FeatureEnded) if end.status == "done"}
            found += [part for part in parts(journal) if part.span.feature in built and not part.is_the_models]
            features += len(built)
        if features >= ENOUGH:
            break
    return found, features
