"""The frame around any run, be it `pawl run`, `ask` or `plan`: its first event and its last."""

from collections.abc import Callable, Sequence

from pawl.core.errors import Ended
from pawl.core.events import RunEnded, RunStarted
from pawl.session.runtime import Runtime
from pawl.workspace.shell import sandbox_problem


def carry_out(
    runtime: Runtime, job: Callable[[], int], command: str, task: str = "", features: Sequence[str] = ()
) -> RunEnded:
    """`job` returns the exit code, unless a ceiling, the model service or a signal gets there first."""
    journal, settings, model = runtime.journal, runtime.settings, runtime.model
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
        if settings.sandbox.mode == "auto" and (problem := sandbox_problem()):
            journal.notice(f"Commands run without a sandbox. {problem}")
        if model.local:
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
    _ = runtime.model.price
    runtime.model.check_key()
