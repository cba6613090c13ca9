"""Features for someone who does the work themselves. A copy of their tree passes the stages that a session's would."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pawl.commands.verify import working_tree
from pawl.core.errors import PawlError, ToolError
from pawl.core.hooks import Flag
from pawl.engines.claude_code.marks import receipts
from pawl.engines.run import context_without_a_model
from pawl.features.current import held_out_paths
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.selection import todo, waits_for
from pawl.kit.load import Kit
from pawl.proof import stage
from pawl.proof.bench import Bench
from pawl.proof.candidate import Candidate
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.held_out import HeldOut, users_files
from pawl.proof.protection import FeatureProtection
from pawl.proof.results import covers, overlap, split_id
from pawl.proof.stage import NOT_PROVEN, Judgement
from pawl.proof.stages import stages_of
from pawl.proof.suite import TEST_FOLDERS, is_test_file
from pawl.runner.inputs import split_changes
from pawl.runner.messages import flag_notes
from pawl.runner.preflight import check_test_command
from pawl.session.answers import answered_list
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive


def next_feature(root: Path, id: str | None) -> str:
    kit = Kit(root)
    features = answered_list(root, kit.settings["feature_list"])
    open_ones = [each for each in todo(features, [id] if id else []) if id or not each.question]
    if not (ready := [each for each in open_ones if not waits_for(features, each)]):
        return "No feature is ready to be built. `pawl status` shows the list."
    feature, proof = ready[0], EvidenceRunner(root, kit.settings, features.features)
    evidence, command = proof.conditions(feature), ["pawl", "prove", feature.id]
    if proof.needs_tests(feature) and not proof.tests(feature):
        evidence.append("a new test, which fails without the feature")
        command += ["--evidence", "TEST_FILE"]
    return kit.prompt(
        "next",
        id=feature.id,
        description=feature.description + (f"\nIts spec is {feature.spec}." if feature.spec else ""),
        evidence="".join(f"\n- {item}" for item in evidence),
        command=shlex.join(command),
    )


def prove(root: Path, id: str, evidence: Sequence[str]) -> tuple[str, list[Flag]]:
    """Marks the feature done and says on what grounds, or raises a ToolError. Changes no other file."""
    with exclusive(root, "prove"):
        kit, repo = Kit(root, mcp=False), Repo(root)
        features = FeatureList(root / kit.settings["feature_list"])
        if not todo(features, [id]):
            raise PawlError(f"{id} is done already.", "`pawl verify` proves done features again.")
        if not repo.resolve("HEAD"):
            raise PawlError("There is no commit to compare the work with.", "Commit the project without the feature.")
        listed = features.get(id)
        feature = replace(listed, status="done", evidence=tuple(dict.fromkeys([*listed.evidence, *evidence])))
        check_test_command(proof := EvidenceRunner(root, kit.settings), [feature])
        if feature.traits.needs_evidence and not proof.is_runnable(feature):
            raise ToolError("It has no test. Write one, and name it with `--evidence TEST_FILE`.")
        label, flags = _prove_tree(kit, repo, feature, features.features)
        notes = {"reason": None, "proof": None if label == "proven" else label}
        with receipts(root).open("a", encoding="utf-8") as file:
            file.write(f"{feature.id}\n")
        kinds = flag_notes((flag.kind, flag.text) for flag in flags)
        features.update(id, status="done", evidence=feature.evidence if evidence else None, notes=notes | kinds)
        return label, flags


def _prove_tree(kit: Kit, repo: Repo, feature: Feature, listed: Sequence[Feature]) -> tuple[str, list[Flag]]:
    head, tree = repo.resolve("HEAD"), working_tree(repo)
    changed = list(repo.changes(head, tree))
    named = [split_id(test)[0] for test in EvidenceRunner(repo.root, kit.settings).tests(feature)]
    files = [path for path in named if not path.endswith(".rs")]  # Rust's tests can sit in the source file
    own_tests = [path for path in changed if any(covers(file, path) for file in files)]
    tests = [path for path in changed if path in own_tests or belongs_to_tests(path)]
    plan = split_changes(repo.root, kit.settings, changed)[0]
    base = repo.store(repo.with_paths(head, tree, set(plan).difference(tests)), head, "The plan")
    withheld = held_out_paths(repo.root, kit.settings["feature_list"])
    with Checkouts(repo, kit.settings, withheld=withheld) as checkouts, checkouts.lease(base) as checkout:
        bench = Bench(kit, checkout, listed, base, recheck=True)
        frozen = repo.with_paths(base, tree, [*plan, *own_tests])
        candidate = by_hand(bench, feature, tree, repo.with_paths(base, tree, tests), frozen)
        judgement = prove_by_hand(replace(candidate, held_out=[HeldOut(feature, users_files(checkout, feature))]))
    if judgement.denial:
        raise ToolError(judgement.denial.removeprefix(NOT_PROVEN))
    flags = judgement.all(Flag)
    if not feature.traits.needs_red:
        return "checked", flags
    if candidate.was_red:
        return judgement.label, flags
    if any(overlap(file, path) for file in files for path in tests):
        raise ToolError("Its tests pass on the last commit too, so they cannot show that the feature works.")
    return "checked" if candidate.red or feature.rejection else "already satisfied", flags


def by_hand(bench: Bench, feature: Feature, tree: str, with_tests: str, frozen: str) -> Candidate:
    """Work that no session has made. Its evidence has to fail on `with_tests`, and `frozen` is taken as given."""
    bench.reset_to(with_tests)
    protection = FeatureProtection(bench.kit, bench.checkout.repo, frozen, bench.runner(), feature, writes_tests=True)
    candidate = Candidate([feature], bench, tree, "by_hand", protection=protection, trusts_earlier_runs=False)
    return replace(candidate, red=candidate.unmet(feature, with_tests) if feature.traits.needs_red else {})


def prove_by_hand(candidate: Candidate) -> Judgement:
    with context_without_a_model(candidate.bench.kit, candidate.checkout) as ctx:
        return stage.prove(candidate, stages_of(candidate.bench.kit, lambda: ctx))


def belongs_to_tests(path: str) -> bool:
    return is_test_file(path) or path.endswith("conftest.py") or not TEST_FOLDERS.isdisjoint(Path(path).parts[:-1])
