"""A whole evaluation, from its scenarios to its result file."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.core.money import usd
from pawl.core.redact import redact_json
from pawl.core.settings import Settings
from pawl.core.signals import interruptible
from pawl.core.text import read_text, write_atomic
from pawl.evaluation.answers import environment_without, hiding_later_code
from pawl.evaluation.baselines import check_part
from pawl.evaluation.comparison import compare
from pawl.evaluation.figures import figures
from pawl.evaluation.history import from_history
from pawl.evaluation.lines import progress_line
from pawl.evaluation.scenarios import Json, Scenario, merged, read_suite, select, suite_places
from pawl.evaluation.targets import check_targets, read_targets
from pawl.evaluation.trial import Trial
from pawl.evaluation.trials import run_trials
from pawl.kit.load import Kit
from pawl.kit.prices import is_local, price_of
from pawl.kit.sources import builtin_names, kit_folder
from pawl.models.local.download import DEFAULT
from pawl.models.local.server import Server, serve
from pawl.models.providers import Providers
from pawl.workspace.git import Repo
from pawl.workspace.places import state_dir, top_of

FORMAT = 1
JOBS = 4
MAX_RESULT_BYTES = 50_000_000
HARNESS = "A scripted model: this is a check of the harness, not a model's score. Nothing was really spent."


class Options(NamedTuple):
    places: Sequence[Path]  # scenario files, or folders of them
    kit: str | None
    only: Sequence[str]
    overrides: Json  # of agent.yaml and of the scenarios' settings
    repeats: int
    jobs: int | None
    max_cost: float
    scripted: bool
    against: Path | None
    history: int | None = None  # how many scenarios to make from commits, in place of `places`
    without: str | None = None
    bare: bool = False


def evaluate(root: Path, options: Options, say: Callable[[str], None]) -> Json:
    """`say` gets a line as each commit is checked, and as each trial ends."""
    earlier = _read_result(options.against) if options.against else None
    if options.without:
        check_part(Kit(root, options.overrides, options.kit), options.without)
    if options.history:
        _ready(root, Scenario("", "agent.yaml", []), options)  # a missing key is found before the slow checks
    suite = read_scenarios(root, options, say)
    targets = read_targets(Kit(root, use=options.kit).settings, {tag for each in suite for tag in each.tags})
    chosen = [each for each in select(suite, options.only) if options.scripted or not each.must_fail]
    ready = [_ready(root, each, options) for each in chosen if each.script is not None or not options.scripted]
    if not ready and options.scripted:
        raise PawlError("None of these scenarios has a `script`.", "Write one, or leave out --scripted.")
    if not ready:
        raise PawlError("These scenarios only check the scorer.", "Add --scripted.")
    if options.bare and (asked := [scenario for scenario, _ in ready if not scenario.feature]):
        raise PawlError(f"{asked[0].where}: --bare needs a `feature`.", "Choose such scenarios with --only.")
    with ExitStack() as resources:
        if options.history:
            resources.enter_context(environment_without(top_of(root)))
        servers = {} if options.scripted else _serve([settings for _, settings in ready], resources)
        folder = _new_folder(root)
        trials = list(_trials(root, ready, options, folder, servers))
        jobs = options.jobs or (1 if servers else JOBS)  # a local model answers one request at a time
        rows = run_trials(trials, jobs, usd(options.max_cost), lambda row: say(progress_line(row)))
    result: Json = _result(rows, targets, options.scripted) | {"without_script": len(chosen) - len(ready)}
    if baseline := result["baseline_trials"]:
        earlier = {"models": [baseline[0]["baseline"]], "trials": baseline}
    result["against"] = earlier and {"models": earlier["models"], **compare(earlier["trials"], result["trials"])}
    result = {**redact_json(result), "file": str(folder / "result.json")}
    write_atomic(folder / "result.json", json.dumps(result, indent=2).encode())
    return result


def read_scenarios(root: Path, options: Options, say: Callable[[str], None]) -> list[Scenario]:
    if not options.history:
        return read_suite(options.places or suite_places(root, options.kit))
    with environment_without(top_of(root)), interruptible():
        settings = hiding_later_code(Kit(root, use=options.kit).settings, Repo(root))
        return from_history(root, settings, options.history, say)


def _trials(
    root: Path, ready: Sequence[tuple[Scenario, Settings]], options: Options, folder: Path, servers: dict[str, Server]
) -> Iterator[Trial]:
    """Each is followed by its baseline, so that a ceiling or an outage leaves whole pairs."""
    for repeat, (scenario, settings) in product(range(1, options.repeats + 1), ready):
        trace, model = folder / f"{scenario.id}-{repeat}.jsonl", _model_name(settings)
        ceiling = usd(min(settings.rails.max_cost_usd, settings.rails.max_feature_cost_usd))
        trial = Trial(scenario, repeat, root, trace, model, ceiling, options.scripted, servers.get(settings["model"]))
        yield trial
        if options.without or options.bare:
            yield trial._replace(trace=trace.with_suffix(".baseline.jsonl"), without=options.without, bare=options.bare)


def _ready(root: Path, scenario: Scenario, options: Options) -> tuple[Scenario, Settings]:
    """The scenario as it will run, with its settings. What would stop every trial is refused here."""
    kit = scenario.kit or options.kit
    kit = str(kit_folder(root, kit)) if kit and kit not in builtin_names() else kit
    try:
        written = Kit(root, scenario.settings, kit).settings
    except PawlError as error:
        raise PawlError(error.problem.replace("On the command line", scenario.where), error.fix) from None
    overrides = merged(
        scenario.settings, options.overrides | (_playable(scenario, written) if options.scripted else {})
    )
    settings = Kit(root, overrides, kit).settings
    if settings.engine.is_pawls:
        price_of(settings["model"], settings)
        if not options.scripted:
            Providers(settings).main.check_key()
    return scenario._replace(kit=kit, settings=overrides), settings


def _playable(scenario: Scenario, settings: Settings) -> Json:
    """What a script needs of the settings, whichever model and engine the user has chosen for real work."""
    if not any("calls" in reply for reply in scenario.script or ()):
        return {"engine": "api", "provider": "anthropic"}
    architecture = "react" if settings["architecture"] == "direct" else settings["architecture"]
    return {"engine": "api", "provider": "anthropic", "tool_calls": "native", "architecture": architecture}


def _serve(settings: Sequence[Settings], resources: ExitStack) -> dict[str, Server]:
    window = max(each["context"]["max_tokens"] for each in settings)
    names = {each["model"] for each in settings if is_local(each["model"]) and each.engine.is_pawls}
    return {name: resources.enter_context(serve(name, window)) for name in names}


def _model_name(settings: Settings) -> str:
    """In full, since a result may outlive what `local` means today."""
    if not settings.engine.is_metered:
        return "engine: command"
    return f"local:{DEFAULT}" if settings["model"] == "local" else str(settings["model"])


def _new_folder(root: Path) -> Path:
    (state_dir(root) / "evals").mkdir(exist_ok=True)
    return Path(mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime()), dir=state_dir(root) / "evals"))


def _result(both: list[Json], targets: dict[str, float], scripted: bool) -> Json:
    """The figures are those of the user's agent. A baseline's trials count towards the cost, and can be unscored."""
    rows, baseline = [row for row in both if not row["baseline"]], [row for row in both if row["baseline"]]
    models, found = sorted({row["model"] for row in rows}), figures(rows)
    checked = check_targets(targets, found)
    # A script is written to pass, or to fail, so there any surprise is a fault, whatever the targets allow.
    is_unexpected = scripted and any(row["passed"] == row["must_fail"] for row in rows)
    missed = is_unexpected or any(each["met"] is False for each in checked)
    return {
        "format": FORMAT,
        "models": models,
        "scripted": "scripted" in models,
        "label": HARNESS if "scripted" in models else None,
        "exit_code": max(int(missed), *(row["code"] for row in both)),
        "cost_usd": float(sum(usd(row["cost_usd"]) for row in both)),
        "figures": found,
        "targets": checked,
        "trials": rows,
        "baseline_trials": baseline,
    }


def _read_result(path: Path) -> Json:
    try:
        result: Json = json.loads(read_text(path, MAX_RESULT_BYTES))
        if result["format"] > FORMAT:
            raise PawlError(f"{path} was written by a newer Pawl.", "Upgrade Pawl.")
        _ = figures(result["trials"]), ", ".join(result["models"])
    except (ValueError, LookupError, TypeError):
        fix = "Give the result.json that an evaluation names in its last line."
        raise PawlError(f"{path} is not a result of `pawl eval`.", fix) from None
    return result
