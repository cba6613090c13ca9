"""A whole evaluation, from its scenarios to its result file."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.core.money import usd
from pawl.core.redact import redact_json
from pawl.core.settings import Settings
from pawl.core.text import read_text, write_atomic
from pawl.evaluation.figures import compare, figures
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
from pawl.workspace.places import state_dir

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


def evaluate(root: Path, options: Options, report: Callable[[Json], None]) -> Json:
    suite = read_suite(options.places or suite_places(root, options.kit))
    targets = read_targets(Kit(root, use=options.kit).settings, {tag for each in suite for tag in each.tags})
    earlier = _read_result(options.against) if options.against else None
    chosen = [each for each in select(suite, options.only) if options.scripted or not each.must_fail]
    ready = [_ready(root, each, options) for each in chosen if each.script is not None or not options.scripted]
    if not ready and options.scripted:
        raise PawlError("None of these scenarios has a `script`.", "Write one, or leave out --scripted.")
    if not ready:
        raise PawlError("These scenarios only check the scorer.", "Add --scripted.")
    with ExitStack() as resources:
        servers = {} if options.scripted else _serve([settings for _, settings in ready], resources)
        folder = _new_folder(root)
        trials = [
            Trial(
                scenario,
                repeat,
                root,
                folder / f"{scenario.id}-{repeat}.jsonl",
                _model_name(settings),
                usd(min(settings.rails.max_cost_usd, settings.rails.max_feature_cost_usd)),
                options.scripted,
                servers.get(settings["model"]),
            )
            for repeat in range(1, options.repeats + 1)
            for scenario, settings in ready
        ]
        jobs = options.jobs or (1 if servers else JOBS)  # a local model answers one request at a time
        rows = run_trials(trials, jobs, usd(options.max_cost), report)
    result: Json = _result(rows, targets, options.scripted) | {"without_script": len(chosen) - len(ready)}
    result["against"] = earlier and {"models": earlier["models"], **compare(earlier["trials"], rows)}
    result = {**redact_json(result), "file": str(folder / "result.json")}
    write_atomic(folder / "result.json", json.dumps(result, indent=2).encode())
    return result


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


def _result(rows: list[Json], targets: dict[str, float], scripted: bool) -> Json:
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
        "exit_code": max(int(missed), *(row["code"] for row in rows)),
        "cost_usd": float(sum(usd(row["cost_usd"]) for row in rows)),
        "figures": found,
        "targets": checked,
        "trials": rows,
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
