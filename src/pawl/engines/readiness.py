"""Whether the engine and its model can be used, and what the user should know of them."""

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.engines.claude_code.engine import find_claude
from pawl.kit.prices import is_local
from pawl.session.runtime import Runtime
from pawl.workspace.shell import is_sandboxed

NOTICES = {
    "claude-code": "Claude Code does the work, {}. It can pass a cost ceiling by one reply.",
    "command": "agent.yaml's command does the work, {}. Pawl cannot see or limit what it spends.",
}


def engine_notice(settings: Settings) -> str:
    return NOTICES[settings["engine"]].format(
        "in Pawl's sandbox" if is_sandboxed(settings.sandbox) else "with no sandbox"
    )


def check_model(runtime: Runtime) -> None:
    check_engine(runtime.kit.settings)
    if runtime.kit.settings.engine.is_pawls:
        provider = runtime.providers.main
        _ = provider.price
        provider.check_key()
        provider.warm_up()


def check_engine(settings: Settings) -> str:
    """The program that will do the work."""
    if not settings.engine.is_claude_code:
        return str(settings["command"] if not settings.engine.is_metered else "Pawl's own loop")
    if is_local(settings["model"]):
        raise PawlError("Claude Code cannot use Pawl's local model.", "Name a Claude model, or use `engine: api`.")
    return find_claude()
