"""Proving again what the list says is done."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.settings import Settings
from pawl.features.feature_list import FeatureList
from pawl.features.proof import Proof
from pawl.features.results import covers
from pawl.kit.load import Kit
from pawl.run import checks
from pawl.workspace.lock import exclusive
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell


class Finding(NamedTuple):
    id: str
    result: Literal["holds", "fails", "unproven"]
    reason: str = ""


def verify(root: Path, fresh: bool = False, reopen: bool = False) -> list[Finding]:
    """In the tree as it stands, or with `fresh` in a new clone of HEAD."""
    settings = Kit(root).settings
    with exclusive(root, "verify"), ExitStack() as stack:
        where = stack.enter_context(tempfile.TemporaryDirectory(prefix="pawl-verify-")) if fresh else root
        if fresh:
            Repo(root).git("clone", "--quiet", "--recurse-submodules", str(root), str(where))
            checks.set_up(stack.enter_context(Shell(Path(where), settings.sandbox._replace(mode="off"))), settings)
        findings = _findings(Path(where).resolve(), settings)
        if reopen:
            features = FeatureList(root / settings["feature_list"])
            for finding in [finding for finding in findings if finding.result == "fails"]:
                features.update(finding.id, status="pending", notes={"proof": None})
        return findings


def _findings(root: Path, settings: Settings) -> list[Finding]:
    proof = Proof(root, settings, FeatureList(root / settings["feature_list"]).features)
    replaced = [test for feature in proof.done for test in feature.replaces]
    standing = [
        replace(
            feature,
            evidence=tuple(
                item
                for item in feature.evidence
                if not any(covers(old, item) for old in replaced if old not in feature.replaces)
            ),
        )
        for feature in proof.done
    ]
    findings = []
    with proof.shell() as shell:
        results = proof.run(shell, list(dict.fromkeys(test for feature in standing for test in proof.tests(feature))))
        for feature in standing:
            if not (proof.tests(feature) or feature.check):
                findings.append(Finding(feature.id, "unproven", "It has no test or check to run."))
            elif unmet := proof.unmet(shell, feature, results):
                findings.append(Finding(feature.id, "fails", next(iter(unmet.values()))))
            else:
                findings.append(Finding(feature.id, "holds"))
    return findings
