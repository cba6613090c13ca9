"""What `pawl doctor` says of the project's checks and formatters."""

from collections.abc import Iterator
from typing import Literal

from pawl.core.text import clip, some
from pawl.proof.checks import checked_before, what_is_left
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.reach import reach_of
from pawl.workspace.checkout import Checkout
from pawl.workspace.checks.files import Files
from pawl.workspace.checks.finding import find
from pawl.workspace.checks.tools import as_list, named_in


def check_findings(checkout: Checkout) -> Iterator[tuple[str, Literal["ok", "warning"], str, str]]:
    """The fields of each finding."""
    runner = EvidenceRunner(checkout.root, checkout.settings)
    for checked in checked_before(checkout, checkout.record.head):
        if not checked.failure:
            yield "check", "ok", checked.command, ""
        elif checked.findings:
            yield "check", "warning", what_is_left(checked), some([line for _, line in checked.findings], 3, "\n")
        else:
            fix = "Install what it needs in init.sh, or take it out of `check` in agent.yaml."
            yield "check", "warning", what_is_left(checked), f"{clip(checked.failure, 700)}\n{fix}"
    if not runner.checks:
        yield "check", "ok", "none; `check: make lint` has every feature pass a command of yours", ""
    yield from (("format", "ok", command, "") for command in as_list(checkout.settings["format"]))
    found, reached = find(Files.at(checkout.repo, checkout.users_commit)), reach_of(runner).tools
    unused = [each for each in found.checks if each not in runner.checks]
    unused = [each for each in unused if not any(tool in reached for tool in named_in(each))]
    if left_out := [*unused, *found.left_out]:
        detail = f"The project also runs these, and Pawl does not: {some(f'`{each}`' for each in left_out)}"
        yield "check", "warning", detail, "Add any that a feature must pass to `check` in agent.yaml."
