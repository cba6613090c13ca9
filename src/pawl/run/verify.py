"""Proving again what the list says is done."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.proof import Proof
from pawl.features.results import Results, covers
from pawl.kit.load import Kit
from pawl.run import checks
from pawl.workspace.checkpoint import require_settled
from pawl.workspace.lock import exclusive
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell


class Finding(NamedTuple):
    id: str
    result: Literal["holds", "fails", "unproven"]
    reason: str = ""


def verify(root: Path, fresh: bool = False, reopen: bool = False) -> list[Finding]:
    """In the tree as it stands, or with `fresh` in a new clone of HEAD."""
    with exclusive(root, "verify"), ExitStack() as stack:
        require_settled(root)
        settings = Kit(root).settings
        where = stack.enter_context(tempfile.TemporaryDirectory(prefix="pawl-verify-")) if fresh else root
        if fresh:
            Repo(root).git("clone", "--quiet", "--recurse-submodules", str(root), str(where))
            if not Path(where, listed := settings["feature_list"]).exists():
                raise PawlError(f"{listed} is not committed.", "Commit it, or leave out --fresh.")
            checks.set_up_copy(stack.enter_context(Shell(Path(where), settings.sandbox._replace(mode="off"))), settings)
        findings, results = _findings(Path(where).resolve(), settings)
        if reopen and results.problem and not results.timed_out:  # that says nothing about any feature
            fix = "Run init.sh if you have not, or use --fresh, which does."
            raise PawlError(f"Nothing was reopened. {results.problem}", fix)
        if reopen:
            features = FeatureList(root / settings["feature_list"])
            for finding in [finding for finding in findings if finding.result == "fails"]:
                features.update(finding.id, status="pending", notes={"proof": None})
        return findings


def _findings(root: Path, settings: Settings) -> tuple[list[Finding], Results]:
    proof = Proof(root, settings, FeatureList(root / settings["feature_list"]).features)
    with proof.shell() as shell:
        results = proof.run(shell, list(dict.fromkeys(test for done in proof.done for test in proof.tests(done))))
        return [_finding(proof, shell, feature, results) for feature in proof.done], results


def _finding(proof: Proof, shell: Shell, feature: Feature, results: Results) -> Finding:
    if not proof.is_runnable(feature):
        return Finding(feature.id, "unproven", "It has no test or check to run.")
    replaced = [test for other in proof.done if other is not feature for test in other.replaces]

    def stands(test: str) -> bool:
        return not any(covers(old, test) for old in replaced)

    feature = replace(feature, evidence=tuple(filter(stands, feature.evidence)))
    results = replace(results, outcomes={test: outcome for test, outcome in results.outcomes.items() if stands(test)})
    if not proof.is_runnable(feature):
        return Finding(feature.id, "unproven", "A later feature replaced its tests.")
    unmet = proof.unmet(shell, feature, results)
    return Finding(feature.id, "fails", next(iter(unmet.values()))) if unmet else Finding(feature.id, "holds")
