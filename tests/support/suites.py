"""Small projects whose tests are run for real."""

from repos import put

from pawl.core.settings import Sandbox
from pawl.kit.settings import load_settings
from pawl.proof.suite import Suite
from pawl.workspace.app import AppShell
from pawl.workspace.places import builtin_kit
from pawl.workspace.shell import Shell


def run(root, command, files=None, evidence=(), leave_out=(), timeout=300, sandbox="off"):
    put(root, files or {})
    with Shell(root, Sandbox(mode=sandbox)) as shell:
        return Suite(root, command, timeout).run(shell, evidence, leave_out)


def app_shell(root, mode="off", **serve):
    overrides = {"serve": {"command": "python server.py", **serve}, "sandbox": {"mode": mode}}
    return AppShell(root, load_settings([builtin_kit() / "agent.yaml"], overrides))


def tree(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
