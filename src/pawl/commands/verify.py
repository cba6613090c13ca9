"""Proving again what the list says is done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.kit.load import Kit
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.results import IdIndex, Results
from pawl.workspace.checkout import Checkout
from pawl.workspace.checkouts import Checkouts, spare_checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import is_litter


class Finding(NamedTuple):
    id: str
    result: Literal["holds", "fails", "unproven"]
    reason: str = ""


def verify(root: Path, fresh: bool = False, reopen: bool = False) -> list[Finding]:
    """In a checkout of the tree as it stands or, with `fresh`, in a new one that has only what is committed."""
    with exclusive(root, "verify"):
        settings = Kit(root).settings
        with _checkout(Repo(root), settings, fresh) as checkout:
            findings, results = find_failures(checkout.root, checkout.settings)
        if reopen and results.problem and not results.timed_out:  # that says nothing about any feature
            raise PawlError(f"Nothing was reopened. {results.problem}", "`pawl doctor` checks the set-up.")
        if reopen:
            features = FeatureList(root / settings["feature_list"])
            for finding in [finding for finding in findings if finding.result == "fails"]:
                features.update(finding.id, status="pending", notes={"proof": None})
        return findings


@contextmanager
def _checkout(repo: Repo, settings: Settings, fresh: bool) -> Iterator[Checkout]:
    head = repo.resolve("HEAD")
    if fresh and not repo.content(head, os.path.normpath(settings["feature_list"])):
        raise PawlError(f"{settings['feature_list']} is not committed.", "Commit it, or leave out --fresh.")
    opened = spare_checkouts(repo, settings, "fresh", seeded=False) if fresh else Checkouts(repo, settings)
    with opened as checkouts, checkouts.lease(head if fresh else repo.store(working_tree(repo), head, "")) as checkout:
        yield checkout


def working_tree(repo: Repo) -> str:
    """The tree that the user would commit with `git add --all`."""
    changed = [path for path in repo.status()[0] if not is_litter(repo.root, path) and not path.endswith("/")]
    return repo.with_files(repo.resolve("HEAD"), changed)


def find_failures(root: Path, settings: Settings) -> tuple[list[Finding], Results]:
    proof = EvidenceRunner(root, settings, FeatureList(root / settings["feature_list"]).features)
    with proof.shell() as shell:
        results = proof.run(shell, list(dict.fromkeys(test for done in proof.done for test in proof.tests(done))))
        plain = [feature for feature in proof.done if not feature.replaces]
        groups = [plain, *([feature] for feature in proof.done if feature.replaces)]
        found = {each.id: each for group in groups for each in _findings(proof, shell, group, results)}
        return [found[feature.id] for feature in proof.done], results


def _findings(proof: EvidenceRunner, shell: Shell, features: list[Feature], results: Results) -> Iterator[Finding]:
    """Their tests count unless a feature that is not among them has replaced those."""
    own = {feature.id for feature in features}
    replaced = IdIndex(test for other in proof.done if other.id not in own for test in other.replaces)

    def stands(test: str) -> bool:
        return not replaced.around(test)

    results = replace(results, outcomes={test: outcome for test, outcome in results.outcomes.items() if stands(test)})
    unmet = results.unmet([test for feature in features for test in proof.tests(feature)])
    for listed in features:
        feature = replace(listed, evidence=tuple(filter(stands, listed.evidence)))
        if not proof.is_runnable(listed):
            yield Finding(feature.id, "unproven", "It has no test or check to run.")
        elif not proof.is_runnable(feature):
            yield Finding(feature.id, "unproven", "A later feature replaced its tests.")
        else:
            reasons = [unmet[test] for test in proof.tests(feature) if test in unmet]
            reasons += proof.unmet(shell, replace(feature, evidence=tuple(proof.paths(feature)))).values()
            yield Finding(feature.id, "fails", reasons[0]) if reasons else Finding(feature.id, "holds")
