"""While one feature's proof waits for a slow suite, the next feature's tests are written in another checkout."""

from collections.abc import Sequence
from dataclasses import replace

from pawl.runner.attempt import Attempt
from pawl.runner.run import Run
from pawl.workspace.shell import can_mount


def head_start(run: Run, running: Sequence[Attempt]) -> list[Attempt]:
    """One attempt at most, which pauses before any other phase."""
    if not (len(running) == 1 and run.runtime.slow_proofs and _is_harmless(run)):
        return []
    return [
        replace(planned, is_head_start=True)
        for planned in run.ready(running, limit=1)
        if planned.feature.id not in run.begun and planned.feature.traits.needs_red and not planned.progress.outputs
    ]


def _is_harmless(run: Run) -> bool:
    """The user asked for one job, so tests that run at once must not meet at a port or in a folder."""
    sandbox = run.settings.sandbox
    return can_mount(sandbox) and not (sandbox.network or sandbox.ports or sandbox.writable or run.options.remote)
