"""What a dry run measures of a proof's parts, and how often the open features will need each."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from pawl.core.spans import Durations
from pawl.features.current import stored_at
from pawl.features.feature import Feature
from pawl.proof.bench import Bench
from pawl.proof.checks import checked_before, quick_checks
from pawl.proof.formatting import format_paths
from pawl.workspace.checks.tools import as_list
from pawl.workspace.places import state_dir

# Short test runs, by key of agent.yaml. Held-out tests run for their writer and in the proof, and so do those of
# nearby behaviour. `strength` has a control run and up to eight breaks, of which a small change has about half.
SHORT_RUNS = {"held_out": 3, "strength": 5}


class ProofTimes(NamedTuple):
    suite_seconds: float
    short_run_seconds: float  # one test, with a new sandbox
    short_runs: int  # these two are for all of the features, if each passes at once
    checks_seconds: float  # with the formatters


def measure(bench: Bench, features: Sequence[Feature]) -> ProofTimes:
    runner, settings = bench.runner(), bench.checkout.settings
    checked_before(bench.checkout, bench.base)
    list_path = stored_at(bench.checkout.root, settings["feature_list"])
    format_paths(bench.checkout, bench.base, bench.checkout.repo.tree(bench.base), [list_path])
    known = Durations(state_dir(bench.checkout.user.root))
    early = late = runs = 0
    for feature in features:
        is_written, is_red = runner.needs_tests(feature), feature.traits.needs_red
        has_held_out = is_red and bool(settings["held_out"])
        early += is_written + has_held_out  # rounds of checks, as tests are written
        late += 1 + has_held_out  # in the proof, and as held-out tests land
        runs += 3 if is_written else runner.is_runnable(feature)  # new tests are seen red, and their neighbours run
        runs += sum(number for key, number in SHORT_RUNS.items() if is_red and settings[key])
    checks = sum(known.of("check", command) for command in runner.checks)
    formatters = sum(known.of("format", command) for command in as_list(settings["format"]))
    quick = sum(known.of("check", command) for command in quick_checks(bench.checkout))
    seconds = early * quick + late * checks + (early + late + len(features)) * formatters  # landing formats the list
    return ProofTimes(bench.before.seconds, _short_run(bench, features[0]), runs, seconds)


def _short_run(bench: Bench, feature: Feature) -> float:
    """Of the feature's evidence if it has some, or else of a test that passes."""
    runner, started = bench.runner(), time.monotonic()
    tests = [] if runner.unwritten(feature) else runner.tests(feature)
    bench.touched()
    bench.reset_to(bench.checkout.repo.tree(bench.base))
    passing = [test for test, outcome in bench.before.suite.outcomes.items() if outcome == "passed"]
    with runner.shell() as shell:
        runner.run(shell, tests or passing[-1:])
    bench.touched()
    return time.monotonic() - started
