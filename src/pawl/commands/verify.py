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
from pawl.proof.results import Results, covers
from pawl.workspace.checkout import Checkout
from pawl.workspace.checkouts import Checkouts, checkouts_folder, remove_checkouts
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
    head, folder = repo.resolve("HEAD"), checkouts_folder(repo)
    if not fresh:
        with (
            Checkouts(repo, settings) as checkouts,
            checkouts.lease(repo.store(working_tree(repo), head, "")) as checkout,
        ):
            yield checkout
        return
    if not repo.content(head, os.path.normpath(settings["feature_list"])):
        raise PawlError(f"{settings['feature_list']} is not committed.", "Commit it, or leave out --fresh.")
    remove_checkouts(repo, folder := folder.with_name(f"{folder.name}-fresh"))
    try:
        with Checkouts(repo, settings, folder, seeded=False) as checkouts, checkouts.lease(head) as checkout:
            yield checkout
    finally:
        remove_checkouts(repo, folder)


def working_tree(repo: Repo) -> str:
    """The tree that the user would commit with `git add --all`."""
    changed = [path for path in repo.status()[0] if not is_litter(repo.root, path) and not path.endswith("/")]
    return repo.with_files(repo.resolve("HEAD"), changed)


def find_failures(root: Path, settings: Settings) -> tuple[list[Finding], Results]:
    proof = EvidenceRunner(root, settings, FeatureList(root / settings["feature_list"]).features)
    with proof.shell() as shell:
        results = proof.run(shell, list(dict.fromkeys(test for done in proof.done for test in proof.tests(done))))
        return [_finding(proof, shell, feature, results) for feature in proof.done], results


def _finding(proof: EvidenceRunner, shell: Shell, feature: Feature, results: Results) -> Finding:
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
