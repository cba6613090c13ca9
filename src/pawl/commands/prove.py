"""Features for someone who does the work themselves. A copy of their tree passes the stages that a session's would."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from pawl.commands.verify import working_tree
from pawl.core.errors import PawlError, ToolError
from pawl.core.hooks import Deny, Flag
from pawl.core.journal import Journal
from pawl.engines.claude_code.marks import receipts
from pawl.engines.run import new_session
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.selection import todo, waits_for
from pawl.kit.load import Kit
from pawl.proof import stages
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.evidence import PATH, Proof
from pawl.proof.protection import FeatureProtection
from pawl.proof.results import covers, overlap, split_id
from pawl.proof.suite import TEST_FOLDERS, is_test_file
from pawl.runner.messages import flag_notes
from pawl.runner.plan import split_changes
from pawl.runner.preflight import check_test_command
from pawl.runner.resume import require_settled
from pawl.session.answers import answered_list
from pawl.session.assignment import in_users_tree
from pawl.session.runtime import Runtime
from pawl.workspace.checkout import Checkout
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive


def next_feature(root: Path, id: str | None) -> str:
    kit = Kit(root)
    features = answered_list(root, kit.settings["feature_list"])
    open_ones = [each for each in todo(features, [id] if id else []) if id or not each.question]
    if not (ready := [each for each in open_ones if not waits_for(features, each)]):
        return "No feature is ready to be built. `pawl status` shows the list."
    feature, proof = ready[0], Proof(root, kit.settings, features.features)
    evidence, command = [*proof.tests(feature), *proof.probes(feature)], ["pawl", "prove", feature.id]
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
        require_settled(root)
        kit, repo = Kit(root, mcp=False), Repo(root)
        features = FeatureList(root / kit.settings["feature_list"])
        if not todo(features, [id]):
            raise PawlError(f"{id} is done already.", "`pawl verify` proves done features again.")
        if not repo.resolve("HEAD"):
            raise PawlError("There is no commit to compare the work with.", "Commit the project without the feature.")
        listed = features.get(id)
        feature = replace(listed, status="done", evidence=tuple(dict.fromkeys([*listed.evidence, *evidence])))
        check_test_command(proof := Proof(root, kit.settings), [feature])
        if feature.kind != "change" and not proof.is_runnable(feature):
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
    named = [split_id(test)[0] for test in Proof(repo.root, kit.settings).tests(feature)]
    files = [path for path in named if not path.endswith(".rs")]  # Rust's tests can sit in the source file
    own_tests = [path for path in changed if any(covers(file, path) for file in files)]
    tests = [path for path in changed if path in own_tests or belongs_to_tests(path)]
    plan = split_changes(repo.root, kit.settings, changed)[0]
    base = repo.store(repo.with_paths(head, tree, set(plan).difference(tests)), head, "The plan")
    with Checkouts(repo, kit.settings) as checkouts, checkouts.lease(base) as checkout:
        proof = Proof(checkout.root, checkout.settings, listed)
        baseline = Baseline(checkout, proof, base)
        baseline.forget_if_stale()
        candidate = Candidate([feature], listed, checkout, base, tree, baseline, baseline.survey(), attended=True)
        checkout.show(base, repo.with_paths(base, tree, tests))
        red = candidate.red = failing_evidence(proof, feature)
        frozen = repo.with_paths(base, tree, [*plan, *own_tests])
        candidate.protection = FeatureProtection(kit, checkout.repo, frozen, proof, feature, writes_tests=True)
        checkout.set_up(base, tree)
        flags = _pass_stages(kit, checkout, candidate)
    if feature.kind != "feature" or (red and not candidate.red):  # a stage found the evidence flaky
        return "checked", flags
    if any(not item.startswith(PATH) for item in red):
        return "proven", flags
    if any(overlap(file, path) for file in files for path in tests):
        raise ToolError("Its tests pass on the last commit too, so they cannot show that the feature works.")
    return "checked" if red or feature.rejection else "already satisfied", flags


def failing_evidence(proof: Proof, feature: Feature) -> dict[str, str]:
    with proof.shell() as shell:
        return proof.unmet(shell, feature) if feature.kind == "feature" else {}


@contextmanager
def stages_without_a_model(kit: Kit, checkout: Checkout) -> Iterator[dict[str, Stage]]:
    """A session with no model gives the kit's own stages their context."""
    runtime = Runtime.of(kit, Journal())
    assignment = replace(
        in_users_tree(runtime, "prove", "prove", "", []), root=checkout.root, settings=checkout.settings
    )
    session = new_session(runtime, assignment)
    with closing(session.resources):
        yield stages.all_stages(kit, session.ctx)


def _pass_stages(kit: Kit, checkout: Checkout, candidate: Candidate) -> list[Flag]:
    with stages_without_a_model(kit, checkout) as every:
        verdicts = [verdict for _, verdict in stages.prove(candidate, every)]
    if denials := [verdict for verdict in verdicts if isinstance(verdict, Deny)]:
        raise ToolError(denials[0].reason.removeprefix(stages.NOT_PROVEN))
    return [verdict for verdict in verdicts if isinstance(verdict, Flag)]


def belongs_to_tests(path: str) -> bool:
    return is_test_file(path) or path.endswith("conftest.py") or not TEST_FOLDERS.isdisjoint(Path(path).parts[:-1])
