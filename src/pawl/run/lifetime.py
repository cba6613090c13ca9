"""The frame around any run, be it `pawl run`, `ask` or `plan`: its first event and its last."""

from collections.abc import Callable, Sequence

from pawl.core.errors import Ended, PawlError
from pawl.core.events import RunEnded, RunStarted
from pawl.core.settings import Settings
from pawl.engines.claude_code.engine import find_claude
from pawl.kit.prices import is_local
from pawl.session.runtime import Runtime
from pawl.workspace.shell import sandbox_problem

ENGINE_NOTICES = {
    "claude-code": "Claude Code does the work, outside Pawl's sandbox. It can pass a cost ceiling by one reply.",
    "command": "agent.yaml's command does the work, outside Pawl's sandbox. Pawl cannot see or limit what it spends.",
}


def carry_out(
    runtime: Runtime, job: Callable[[], int], command: str, task: str = "", features: Sequence[str] = ()
) -> RunEnded:
    """`job` returns the exit code, unless a ceiling, the model service or a signal gets there first."""
    journal, settings, model = runtime.journal, runtime.settings, runtime.model
    for tool in runtime.kit.offered():
        if tool.check:
            tool.check(runtime.root, settings.values)
    continued = bool(journal.events)
    journal.write(
        RunStarted(command, model.name, settings.rails._asdict(), task, list(features), str(runtime.ledger.spent))
    )
    try:
        runtime.ledger.write_off()
        if continued:
            journal.notice(f"Continuing, with ${runtime.ledger.spent:.2f} spent. `--new` starts afresh.")
        for warning in (warned := runtime.kit.load()):
            journal.notice(warning)
        if settings["engine"] != "api":
            journal.notice(ENGINE_NOTICES[settings["engine"]])
        if settings.sandbox.mode == "auto" and (problem := sandbox_problem()):
            journal.notice(f"Commands run without a sandbox. {problem}")
        if model.local and uses_api(settings):
            model.open()
        code = job()
        for warning in [late for late in runtime.kit.load() if late not in warned]:  # nested rules load on first use
            journal.notice(warning)
        return journal.write(RunEnded(code))
    except Ended as end:
        return journal.write(RunEnded(end.exit_code or 1, end.message))
    finally:
        model.close()


def check_model(runtime: Runtime) -> None:
    check_engine(runtime.settings)
    if uses_api(runtime.settings):
        _ = runtime.model.price
        runtime.model.check_key()


def check_engine(settings: Settings) -> str:
    """The program that will do the work."""
    if settings["engine"] != "claude-code":
        return str(settings["command"] if settings["engine"] == "command" else "Pawl's own loop")
    if is_local(settings["model"]):
        raise PawlError("Claude Code cannot use Pawl's local model.", "Name a Claude model, or use `engine: api`.")
    return find_claude()


def uses_api(settings: Settings) -> bool:
    """The reviewer is a sub-agent, and those run in Pawl's own loop under any engine."""
    return bool(settings["engine"] == "api" or settings["review"])
