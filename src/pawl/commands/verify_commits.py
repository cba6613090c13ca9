"""`pawl verify --commits`: each feature's commit passes again the stages that its message names."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pawl.commands.commits import Commit, history
from pawl.commands.prove import belongs_to_tests, by_hand, prove_by_hand
from pawl.commands.verify import Finding
from pawl.core.hooks import Deny, Flag
from pawl.features.current import list_at, list_paths
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.proof.bench import Bench
from pawl.proof.candidate import Candidate
from pawl.proof.stage import NOT_PROVEN, Judgement
from pawl.workspace.checkout import Checkout, SetUpFailed
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive


def verify_commits(root: Path) -> list[Finding]:
    """One finding for each feature that is done at HEAD, about the last commit that names it."""
    with exclusive(root, "verify"):
        kit, repo = Kit(root, mcp=False), Repo(root)
        if not (head := repo.resolve("HEAD")):
            return []
        commits = {id: each for each in history(repo, [head, "--grep=^Feature: "]) for id in _proven_by(each)}
        done = [each for each in list_at(repo, kit.settings["feature_list"], head).features if each.status == "done"]
        with Checkouts(repo, kit.settings) as checkouts:
            return [_finding(kit, checkouts, feature.id, commits.get(feature.id)) for feature in done]


def _proven_by(commit: Commit) -> list[str]:
    return commit.trailers["Feature"] if "Stages" in commit.trailers else []


def _finding(kit: Kit, checkouts: Checkouts, id: str, commit: Commit | None) -> Finding:
    repo, name = Repo(kit.root), kit.settings["feature_list"]
    base = repo.resolve(f"{commit.hash}^") if commit else ""
    if not (commit and base and (feature := list_at(repo, name, commit.hash).find(id))):
        return Finding(id, "unproven", "No commit names the stages that it passed.")
    if commit.trailers.get("Proof") == ["checked"] and not feature.evidence:
        feature = replace(feature, kind="change")  # the model saw no test that could fail first
    tree = repo.with_paths(repo.tree(commit.hash), base, list_paths(kit.root, name))
    claimed = ", ".join(commit.trailers["Stages"]).split(", ")
    try:
        with checkouts.lease(base) as checkout:
            judgement = prove_by_hand(_candidate(kit, checkout, feature, base, tree))
    except SetUpFailed as error:
        return Finding(id, "fails", f"{commit.hash[:8]} cannot be set up. {error.problem}")
    objections, names = list(_objections(judgement, claimed)), [stage.name for stage in judgement.passed]
    if commit.trailers.get("Proof") == ["proven"] and not (judgement.candidate.was_red or feature.traits.sets_up):
        objections.append("It says `proven`, but its evidence passes on the commit before.")
    if objections:
        return Finding(id, "fails", f"{commit.hash[:8]}: {objections[0]}")
    passed = ", ".join(stage for stage in claimed if stage in names)
    rest = ", ".join(stage for stage in claimed if stage not in names)
    return Finding(id, "holds", f"{commit.hash[:8]} passes {passed}." + (f" Not run again: {rest}." if rest else ""))


def _candidate(kit: Kit, checkout: Checkout, feature: Feature, base: str, tree: str) -> Candidate:
    """The commit's tests are taken as given, as a builder takes those that an earlier session wrote."""
    repo = checkout.repo
    listed = list_at(repo, kit.settings["feature_list"], base).features
    listed = [*(each for each in listed if each.id != feature.id), replace(feature, status="pending")]
    with_tests = repo.with_paths(base, tree, list(filter(belongs_to_tests, repo.changes(base, tree))))
    return by_hand(Bench(kit, checkout, listed, base, recheck=True), feature, tree, with_tests, with_tests)


def _objections(judgement: Judgement, claimed: list[str]) -> Iterator[str]:
    """A flag counts only from a stage that the commit says it passed."""
    for stage, verdict in judgement.verdicts:
        if isinstance(verdict, Deny):
            yield f"{stage.name} rejects it. {verdict.reason.removeprefix(NOT_PROVEN)}"
        elif isinstance(verdict, Flag) and stage.name in claimed:
            yield f"{stage.name} flags it. {verdict.text}"
