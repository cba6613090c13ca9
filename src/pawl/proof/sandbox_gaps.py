"""Tests that fail or skip only because of the sandbox. They would guard nothing, so they stop a run before any spend.

A commit with none of a model's work is tried outside, which settles it. Any other is judged by signs of need.
"""

import json
import os
import re
from collections.abc import Sequence

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.core.text import some, write_atomic
from pawl.proof.evidence import EvidenceRunner, Survey
from pawl.proof.excerpts import text_of
from pawl.proof.results import overlap, split_id
from pawl.workspace.authorship import holds_models_work
from pawl.workspace.checkout import Checkout
from pawl.workspace.environment import MODEL_LOGIN, is_secret
from pawl.workspace.places import state_dir
from pawl.workspace.sandbox.listeners import host_ports
from pawl.workspace.services import ServiceShell, services_of
from pawl.workspace.shell import can_mount, is_sandboxed

HINT = re.compile(r"\[sandbox\] (.*)")
MOST_WATCHED = 100  # ports; their sockets pass to the runner in one message
FIRST_EPHEMERAL = 32768
UNKNOWN = "Open what they need with sandbox.ports, hosts, readable, writable or env in agent.yaml."
LEAVE_OUT = "If they are not to have it, leave them out of `test:`."


def check_sandbox(checkout: Checkout, proof: EvidenceRunner, survey: Survey) -> None:
    sandbox = checkout.settings.sandbox
    services = services_of(checkout.settings)
    others = host_ports().difference(sandbox.ports, [each.port for each in services])
    ports = sorted(port for port in others if port >= 1024 and not sandbox.network)
    given = [*sandbox.env, *(name for each in services for name in each.env)]
    cleared = _Cleared(checkout, ports)
    left_out = set(survey.suite.deselected)
    skipped = [id for id, outcome in survey.outcomes.items() if outcome == "skipped" and id not in left_out]
    open_files = {split_id(test)[0] for test in proof.unproven}
    suspects = [*proof.unexpected(survey), *(id for id in skipped if split_id(id)[0] not in open_files)]
    if not is_sandboxed(sandbox) or not (suspects := [id for id in suspects if id not in cleared.ids]):
        return
    for id in suspects:
        if name := _withheld_variable(_words_about(checkout, survey, id), given):
            raise _broken([id], f"It reads {name}, which looks secret. Set `sandbox.env: [{name}]` in agent.yaml.")
    try:
        if holds_models_work(checkout.repo, checkout.record.head):
            cause = _cause(checkout, proof, survey, suspects, ports)
            broken = [id for id in suspects if cause and cause in survey.failures.get(id, "")] or suspects
        else:
            broken = _passing_outside(checkout, proof, suspects)
            cause = (_cause(checkout, proof, survey, broken, ports) or UNKNOWN) if broken else ""
    finally:
        checkout.reset_to(checkout.record.head, checkout.record.tree)
    if cause:
        raise _broken(broken, cause)
    cleared.add(suspects)


class _Cleared:
    """The tests that have been looked into. They are looked into again when a service has started or stopped."""

    def __init__(self, checkout: Checkout, ports: Sequence[int]) -> None:
        self._path = state_dir(checkout.user.root) / "not-the-sandbox.json"
        self._services = [port for port in ports if port < FIRST_EPHEMERAL]
        stored = json.loads(self._path.read_text()) if self._path.exists() else {}
        self.ids = set(stored["ids"] if stored.get("services") == self._services else ())

    def add(self, ids: Sequence[str]) -> None:
        write_atomic(self._path, json.dumps({"services": self._services, "ids": sorted({*self.ids, *ids})}).encode())


def _passing_outside(checkout: Checkout, proof: EvidenceRunner, suspects: list[str]) -> list[str]:
    """Those that then pass inside too were only flaky, or needed to run alone."""
    no_sandbox = checkout.settings.sandbox._replace(mode="off")
    with ServiceShell(checkout.root, checkout.settings, {"CI": "1"}, no_sandbox) as shell:
        outside = proof.run_items(shell, suspects)
    passing = [id for id in suspects if not outside.unmet([id])]
    checkout.reset_to(checkout.record.head, checkout.record.tree)
    with proof.shell() as inside:
        return list(proof.run_items(inside, passing).unmet(passing))


def _cause(checkout: Checkout, proof: EvidenceRunner, survey: Survey, ids: list[str], ports: list[int]) -> str:
    """The setting that gives these tests what they reach for. Empty if they show no sign of needing one."""
    sandbox = checkout.settings.sandbox
    if ports and can_mount(sandbox):
        watching = Settings(checkout.settings.values, sandbox._replace(watched=tuple(ports[:MOST_WATCHED])))
        with EvidenceRunner(checkout.root, watching).shell() as shell:
            proof.run_items(shell, ids)
        wanted = sorted(shell.knocks)
    else:
        numbers = {word for id in ids for word in re.findall(r"\b\d{4,5}\b", _words_about(checkout, survey, id))}
        wanted = [port for port in ports if str(port) in numbers]
    if wanted:
        fix = f"Set `sandbox.ports: {wanted}` in agent.yaml, or give them their own with `services`."
        return f"They connect to a service of yours. {fix}"
    hints = [found[1] for id in ids if (found := HINT.search(survey.failures.get(id, "")))]
    return next((hint for hint in hints if "sandbox.ports" not in hint and "sandbox.env" not in hint), "")


def _words_about(checkout: Checkout, survey: Survey, id: str) -> str:
    """Its output, or for a test that was skipped, its file."""
    outputs = [text for test, text in survey.failures.items() if overlap(id, test)]
    return "\n".join(outputs) or text_of(checkout.repo, split_id(id)[0])


def _withheld_variable(text: str, allowed: Sequence[str]) -> str | None:
    """A model's login is Pawl's own, so a test that skips without one is meant to."""
    named = sorted(set(re.findall(r"\w+", text)).intersection(os.environ).difference(allowed))
    return next((name for name in named if is_secret(name, os.environ[name]) and not MODEL_LOGIN.fullmatch(name)), None)


def _broken(ids: Sequence[str], cause: str) -> PawlError:
    return PawlError(
        f"The sandbox keeps these tests from passing, so they would guard nothing: {some(ids, 5)}.",
        f"{cause} {LEAVE_OUT}",
    )
