"""A feature as the planner proposes it. A run takes the list for the user's word, so its fields are checked here."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pawl.core.errors import ToolError
from pawl.features.feature import Feature
from pawl.features.kinds import KINDS
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.results import overlap, split_id
from pawl.session.assignment import run_target
from pawl.session.context import ToolContext

NAME_ANOTHER = "Leave `evidence` out, or name a new test as FILE::TEST."


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    description: str
    depends_on: list[str] = []
    kind: Literal["feature", "change", "setup"] = "feature"
    evidence: list[str] = []
    check: str = ""
    replaces: list[str] = []
    assumptions: list[str] = []


def check_proposals(
    ctx: ToolContext, proof: EvidenceRunner, proposals: Sequence[Proposal], known: Sequence[Feature]
) -> None:
    """A ToolError for a field that would open a protected file, or let a feature pass for done with no work.

    `proof` is for the user's tree, since the planner may have changed its own copy.
    """
    owners = {test: feature.id for feature in known for test in proof.tests(feature)}
    for proposal in proposals:
        try:
            for test in (*proposal.evidence, *proposal.replaces):
                _require_test(ctx, proof, test)
            _check_replaces(proof, proposal, owners)
            if KINDS[proposal.kind].needs_evidence:
                _check_evidence(proof, proposal, owners)
        except ToolError as error:
            raise ToolError(f"Nothing was added. {proposal.id}: {error}") from None
        owners |= dict.fromkeys(proposal.evidence, proposal.id)


def _require_test(ctx: ToolContext, proof: EvidenceRunner, test: str) -> None:
    """Sessions may change a path that is evidence or is replaced, so only the user can name one that is no test."""
    path, name = split_id(test)
    is_inside = not path.startswith("/") and ".." not in PurePosixPath(path).parts
    is_test = proof.suite.is_test(path) or (name and path.endswith(".rs"))
    if not (is_inside and is_test) or ctx.protected(path):
        raise ToolError(f"{test} is not a test. Name one as FILE::TEST, or a file of tests.")


def _check_replaces(proof: EvidenceRunner, proposal: Proposal, owners: dict[str, str]) -> None:
    for test in proposal.replaces:
        if not ((proof.root / split_id(test)[0]).exists() or any(overlap(test, other) for other in owners)):
            raise ToolError(f"`replaces` names {test}, which neither exists nor is an earlier feature's evidence.")


def _check_evidence(proof: EvidenceRunner, proposal: Proposal, owners: dict[str, str]) -> None:
    if proposal.check and not proposal.evidence:
        raise ToolError("a check may pass before any work. Name a test under `evidence` too.")
    unwritten = proof.unwritten(Feature(proposal.id, evidence=tuple(proposal.evidence)))
    for test in proposal.evidence:
        if owner := next((id for other, id in owners.items() if overlap(test, other)), None):
            raise ToolError(f"{test} is the evidence of {owner}. {NAME_ANOTHER}")
        if test not in unwritten and _passes(proof, test):
            raise ToolError(f"{test} passes already, so it cannot show the feature. {NAME_ANOTHER}")


def _passes(proof: EvidenceRunner, test: str) -> bool:
    try:
        with proof.shell() as shell:
            run_target(proof, shell, test)
    except ToolError:
        return False
    return True
