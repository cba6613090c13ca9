"""Small projects whose tests are run for real."""

from repos import put

from pawl.core.settings import Sandbox
from pawl.proof.suite import Suite
from pawl.workspace.shell import Shell


def run(root, command, files=None, evidence=(), leave_out=(), timeout=300, sandbox="off"):
    put(root, files or {})
    with Shell(root, Sandbox(mode=sandbox)) as shell:
        return Suite(root, command, timeout).run(shell, evidence, leave_out)


def tree(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
