"""Having the app run for a command, unless the command starts the app itself."""

from pawl.proof.runners import playwright
from pawl.proof.runners.recognise import recognise
from pawl.workspace.app import AppShell
from pawl.workspace.packages.frameworks import has_web_server
from pawl.workspace.shell import Shell


def offer_app(shell: Shell, line: str, folder: str = ".") -> str:
    """Gives why the app is down, if it is. The command runs all the same, since it may have no need of the app."""
    if not (isinstance(shell, AppShell) and shell.has_app):
        return ""
    # A second server would clash over the port, or over the framework's build folder.
    return shell.offer_app(
        starts_its_own=has_web_server(shell.root / folder)
        and playwright in recognise(shell, shell.root, folder, line).runners
    )


def with_cause(failure: str, down: str) -> str:
    """A refused connection does not say why the app is down."""
    return f"{failure.rstrip()}\n[serve] {down}" if down else failure
