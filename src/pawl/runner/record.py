"""The first and last events of any run, be it `pawl run`, `ask` or `plan`."""

from collections.abc import Callable, Sequence

from pawl.core.errors import Ended
from pawl.core.events import RunEnded, RunStarted
from pawl.engines.readiness import engine_notice
from pawl.session.runtime import Runtime
from pawl.workspace.sandbox.backends import find_backend


def record_run(
    runtime: Runtime, job: Callable[[], int], command: str, task: str = "", features: Sequence[str] = ()
) -> RunEnded:
    """`job` returns the exit code, unless a ceiling, a fault, the model service or a signal gets there first."""
    journal, kit, settings, provider = runtime.journal, runtime.kit, runtime.kit.settings, runtime.providers.main
    for tool in kit.offered():
        if tool.check:
            tool.check(kit.root, settings.values)
    if settings.sandbox.mode != "off" and (
        not settings.engine.is_pawls or "bash" in [each.name for each in kit.offered()]
    ):
        find_backend()
    continued, spent = bool(journal.events), str(runtime.ledger.spent)
    journal.write(RunStarted(command, provider.name, settings.rails._asdict(), task, list(features), spent))
    try:
        runtime.ledger.write_off()
        if continued:
            journal.notice(f"Continuing, with ${runtime.ledger.spent:.2f} spent. `--new` starts afresh.")
        for warning in (warned := kit.load()):
            journal.notice(warning)
        if not settings.engine.is_pawls:
            journal.notice(engine_notice(settings))
        if provider.local and settings.engine.is_pawls:
            provider.open()
        code = job()
        for warning in [late for late in kit.load() if late not in warned]:  # nested rules load on first use
            journal.notice(warning)
        return journal.write(RunEnded(code))
    except Ended as end:
        return journal.write(RunEnded(end.exit_code or 1, end.message))
    finally:
        runtime.providers.close()
