"""Features for someone who does the work themselves. The tree is theirs, so HEAD is tried in a copy."""

import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pawl.core.errors import PawlError, ToolError
from pawl.core.journal import Journal
from pawl.engines.claude_code.marks import receipts
from pawl.features.baseline import Baseline
from pawl.features.feature import Feature
from pawl.features.proof import PATH, Proof, Survey
from pawl.features.results import covers, overlap, split_id
from pawl.features.suite import TEST_FOLDERS, is_test_file
from pawl.kit.load import Kit
from pawl.run import checks
from pawl.run.project import Project
from pawl.run.verdict import not_replaced, refuse_regressions, require_green
from pawl.session.runtime import Runtime
from pawl.workspace.checkpoint import require_settled
from pawl.workspace.ignored import is_installed
from pawl.workspace.lock import exclusive
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell


def next_feature(root: Path, id: str | None) -> str:
    project = _project(root)
    if not (ready := [each for each in project.todo([id] if id else []) if not project.waits_for(each)]):
        return "No feature is ready to be built. `pawl status` shows the list."
    feature, proof = ready[0], project.proof()
    unnamed = proof.needs_tests(feature) and not proof.tests(feature)
    return project.runtime.kit.prompt(
        "next",
        id=feature.id,
        description=feature.description + (f"\nIts spec is {feature.spec}." if feature.spec else ""),
        evidence="".join(f"\n- {item}" for item in [*proof.tests(feature), *proof.probes(feature)])
        + "\n- a new test, which fails without the feature" * unnamed,
        command=shlex.join(["pawl", "prove", feature.id, *["--evidence", "TEST_FILE"] * unnamed]),
    )


def prove(root: Path, id: str, evidence: Sequence[str]) -> str:
    """Marks the feature done and says on what grounds, or raises a ToolError. Changes no other file."""
    with exclusive(root, "prove"):
        require_settled(root)
        project = _project(root)
        if not project.todo([id]):
            raise PawlError(f"{id} is done already.", "`pawl verify` proves done features again.")
        if not project.repo.resolve("HEAD"):
            raise PawlError("There is no commit to compare the work with.", "Commit the project without the feature.")
        listed = project.features.get(id)
        feature = replace(listed, status="done", evidence=tuple(dict.fromkeys([*listed.evidence, *evidence])))
        checks.test_command(proof := project.proof(feature), [feature])
        if feature.kind != "change" and not proof.is_runnable(feature):
            raise ToolError("It has no test. Write one, and name it with `--evidence TEST_FILE`.")
        label = _against_head(project, proof, feature, require_green(proof, feature))
        notes = {"reason": None, "proof": None if label == "proven" else label}
        with receipts(root).open("a", encoding="utf-8") as file:
            file.write(f"{feature.id}\n")
        project.features.update(id, status="done", evidence=feature.evidence if evidence else None, notes=notes)
        return label


def _project(root: Path) -> Project:
    return Project.of(Runtime.of(Kit(root), Journal()))


def _against_head(project: Project, proof: Proof, feature: Feature, after: Survey) -> str:
    """Nothing that passed there may be lost, and today's tests must fail there."""
    changed = [path for path in project.repo.status()[0] if path != proof.settings["feature_list"]]
    evidence = [split_id(test)[0] for test in proof.tests(feature) if not split_id(test)[0].endswith(".rs")]
    tests = [path for path in changed if _is_of_tests(path) or any(covers(item, path) for item in evidence)]
    with _copy_of_head(project) as copy:
        old = Proof(copy.root, proof.settings, project.features.features)
        baseline = Baseline(copy, old, "HEAD")
        before = baseline.measure()
        newly_failing = set(proof.unexpected(after)) - set(before.failures)
        lost = not_replaced((before.passed - after.passed) | newly_failing, feature)
        excused = baseline.unreliable(known) if (known := [id for id in lost if id in before.passed]) else set()
        broken = [id for id in lost if id not in excused]
        refuse_regressions(broken, after, if_gone=" If that is meant, list it under `replaces`.")
        if feature.kind != "feature":
            return "checked"
        for path in [path for path in tests if (proof.root / path).is_file()]:
            (copy.root / path).parent.mkdir(parents=True, exist_ok=True)
            (copy.root / path).unlink(missing_ok=True)  # it may be a link out of the copy
            shutil.copy(proof.root / path, copy.root / path)
        with old.shell() as shell:
            red = old.unmet(shell, feature)
    if any(not item.startswith(PATH) for item in red):
        return "proven"
    if any(overlap(item, path) for item in evidence for path in tests):
        raise ToolError("Its tests pass on the last commit too, so they cannot show that the feature works.")
    return "checked" if red else "already satisfied"


def _is_of_tests(path: str) -> bool:
    return is_test_file(path) or path.endswith("conftest.py") or not TEST_FOLDERS.isdisjoint(Path(path).parts[:-1])


@contextmanager
def _copy_of_head(project: Project) -> Iterator[Repo]:
    """Set up by init.sh. Dependency folders that it does not make are borrowed."""
    repo, settings = project.repo, project.runtime.settings
    with tempfile.TemporaryDirectory(prefix="pawl-prove-") as folder:
        repo.git("clone", "--quiet", "--recurse-submodules", str(repo.root), str(root := Path(folder).resolve()))
        if (repo.root / "init.sh").exists() and not (root / "init.sh").exists():
            shutil.copy(repo.root / "init.sh", root)
        with Shell(root, settings.sandbox._replace(mode="off")) as shell:
            checks.set_up_copy(shell, settings)
            for entry in filter(is_installed, repo.status()[1]):
                if (root / entry).parent.is_dir() and not (root / entry).exists():
                    (root / entry).symlink_to(repo.root / entry)
            yield Repo(root)
