"""One scenario, tried once. It has a process to itself, since the environment and a kit's modules are process-wide."""

import json
import os
import signal
import sys
import threading
from contextlib import ExitStack, redirect_stdout
from decimal import Decimal
from multiprocessing import parent_process
from pathlib import Path
from typing import NamedTuple

from pawl.commands.ask import answer
from pawl.commands.ask_workspace import ask_assignment
from pawl.core.errors import Ended, PawlError
from pawl.core.journal import Journal
from pawl.core.signals import interruptible
from pawl.evaluation.answers import hiding_later_code
from pawl.evaluation.baselines import bare_script, leave_out, make_bare, work_bare
from pawl.evaluation.scenarios import Json, Scenario, merged
from pawl.evaluation.site import serving
from pawl.evaluation.verdicts import unscored, verdict_on
from pawl.evaluation.workspace import commit_all, lay_out, put
from pawl.features.current import held_out_paths
from pawl.kit.load import Kit
from pawl.kit.nearest import nearest
from pawl.models.local.server import Server
from pawl.runner.branch_run import BranchRun
from pawl.runner.loop import carry_out
from pawl.runner.run import Options
from pawl.session.runtime import Runtime
from pawl.testing import ScriptedModel
from pawl.testing.script_file import read_script
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.shell import Shell


class Trial(NamedTuple):
    scenario: Scenario
    repeat: int
    host: Path  # the repository whose agent is evaluated
    trace: Path
    model: str
    ceiling: Decimal  # the most that it may spend
    scripted: bool
    server: Server | None = None  # of a local model
    without: str | None = None  # a skill, rule, check or stage
    bare: bool = False

    @property
    def baseline(self) -> str | None:
        """None for the user's agent as it is."""
        return "bare agent" if self.bare else self.without and f"without {self.without}"


def main(trial: Trial, scratch: Path) -> None:
    """Leaves its verdict in `scratch`."""
    with interruptible(), redirect_stdout(sys.stderr):
        threading.Thread(target=_end_with_evaluation, daemon=True).start()
        try:
            with ExitStack() as resources:
                verdict = _try(trial, scratch, resources)
        except (PawlError, OSError) as error:
            verdict = unscored(str(error), 2)
        except Ended as end:
            verdict = unscored(end.message, end.exit_code or 2)
        put(scratch, {"verdict.json": json.dumps(verdict)})


def _end_with_evaluation() -> None:
    """After a `kill -9` nobody would read the verdict, so nothing more may be spent on it."""
    if evaluation := parent_process():
        evaluation.join()
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _try(trial: Trial, scratch: Path, resources: ExitStack) -> Json:
    scenario, server, workspace = trial.scenario, trial.server, scratch / "workspace"
    workspace.mkdir()
    os.chdir(workspace)
    if scenario.serve:
        scenario = scenario.on_port(resources.enter_context(serving(workspace / scenario.serve)))
    lay_out(workspace, trial.host, scenario, resources.enter_context(Shell(workspace)))
    settings = merged(scenario.settings, {"safety_rails": {"max_cost_usd": float(trial.ceiling)}})
    if trial.without:
        settings |= leave_out(Kit(workspace, settings, scenario.kit), trial.without)
    if trial.bare:
        make_bare(workspace)
        scenario = scenario._replace(script=bare_script(scenario.script or []))
    kit = Kit(workspace, settings, scenario.kit)
    if scenario.past:
        kit.settings = hiding_later_code(kit.settings, Repo(trial.host))
    if scenario.feature:
        put(workspace, {kit.settings["feature_list"]: json.dumps([{"id": scenario.id, **scenario.feature}])})
    commit_all(workspace, scenario.past)
    _check_tool_names(scenario, kit)
    if trial.scripted:
        server = Server(_play(scenario, scratch, resources).url, sys.maxsize)
    runtime = Runtime.of(kit, Journal(trial.trace), server=server)
    if scenario.feature:
        withheld = held_out_paths(workspace, kit.settings["feature_list"])
        with Checkouts(Repo(workspace), kit.settings, scratch / "checkouts", withheld=withheld) as checkouts:
            if trial.bare:
                work_bare(runtime, checkouts, scenario)
            elif (run := BranchRun(runtime, Options(), checkouts)).todo():
                carry_out(run)
            else:
                raise PawlError(f"{scenario.where}: the feature is not open.", "Leave out its status.")
    else:
        answer(runtime, "ask", lambda: ask_assignment(runtime, scenario.ask, scratch / "checkouts"), scenario.ask)
    return verdict_on(scenario, runtime, trial.bare)


def _check_tool_names(scenario: Scenario, kit: Kit) -> None:
    """A mistyped `not_called` could never fail. Other unknown names stay, since a model can invent a tool."""
    for name in [line[kind] for line in scenario.expect for kind in ("called", "not_called", "queued") if kind in line]:
        if name not in kit.tools and (meant := nearest(name, kit.tools, 0.8)):
            raise PawlError(f"{scenario.where}: there is no tool {name}.", f"Did you mean {meant}?")


def _play(scenario: Scenario, scratch: Path, resources: ExitStack) -> ScriptedModel:
    """From here on, this process has no way to a real model."""
    put(scratch, {"script.yaml": json.dumps(scenario.script)})
    model = resources.enter_context(ScriptedModel(read_script(scratch / "script.yaml")))
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_"))]:
        del os.environ[name]
    os.environ.update(model.env)
    return model
