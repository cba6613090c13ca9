"""Tests that the suite does not see. A regression in them would land as proven, so they are named before any spend."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.features.feature import Feature
from pawl.proof.evidence import EvidenceRunner, Survey
from pawl.proof.results import Results, covers, overlap, split_id
from pawl.proof.suite import DATA_FOLDERS, is_test_file
from pawl.workspace.git import Repo
from pawl.workspace.packages.detection import NOT_PROJECTS

# A name is not enough: a new Django app has an empty tests.py, and test/ holds helpers too.
DEFINES_A_TEST = re.compile(
    rb"""^\s*(
        (async\s+)?(def|func|function|public\s+function)\s+[Tt]est
      | (test|it|describe|specify)(\.\w+)*\s*[("'`]
      | @[Tt]est\b | @ParameterizedTest\b | \#\[(\w+::)?test\b | \[(Fact|Theory|Test|TestMethod)\b | TEST\w*\(
    )""",
    re.MULTILINE | re.VERBOSE,
)
WIDEN = "Set `test:` in agent.yaml to a command that runs them."


def check_gaps(proof: EvidenceRunner, survey: Survey, todo: Sequence[Feature]) -> list[str]:
    """Refuse a suite that sees nothing, and evidence that it cannot see. Lesser gaps are returned, as warnings."""
    if survey.problem or any(feature.traits.sets_up for feature in todo):
        return list(survey.suite.gaps)  # the set-up is still to be built
    files = [path for path in Repo(proof.root).paths("ls-files") if _holds_tests(proof, path)]
    missed = _missed(files, survey)
    only_checks = bool(todo) and all(feature.check and not proof.tests(feature) for feature in todo)
    if not only_checks:
        _require_tests(proof, survey.suite, missed)
    _require_evidence(proof, survey, todo, files)
    warning = f"No test report names these files, so a regression there would go unseen: {some(missed)}. {WIDEN}"
    failing = [f"Before any work, {objection}" for objection in survey.suite.objections.values()]
    return [*survey.suite.gaps, *([warning] if missed else []), *failing]


def unreported(proof: EvidenceRunner, survey: Survey, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that hold tests, and that no report names."""
    return _missed([path for path in paths if _holds_tests(proof, path)], survey)


def _holds_tests(proof: EvidenceRunner, path: str) -> bool:
    folders = path.split("/")[:-1]
    is_sample = path.partition("/")[0] in NOT_PROJECTS or not DATA_FOLDERS.isdisjoint(folders)
    if is_sample or not is_test_file(path) or not (proof.root / path).is_file():
        return False
    return bool(DEFINES_A_TEST.search((proof.root / path).read_bytes()))


def _missed(files: list[str], survey: Survey) -> list[str]:
    """Some JUnit reports have a class or a shorter path for the file, and a folder that fails to load is one entry."""
    places = {split_id(test)[0] for test in survey.outcomes}
    loose = places - set(files)
    return [
        path
        for path in files
        if path not in places and not any(covers(place, path) or _is_named_by(path, place) for place in loose)
    ]


def _is_named_by(path: str, place: str) -> bool:
    return path.endswith(f"/{place}") or ("/" not in place and place.rpartition(".")[2] == PurePosixPath(path).stem)


def _require_tests(proof: EvidenceRunner, suite: Results, missed: list[str]) -> None:
    for folder, command in proof.suite.commands.items():
        found_any = any(proof.suite.folder_of(split_id(test)[0]) == folder for test in suite.outcomes)
        own = [path for path in missed if proof.suite.folder_of(path) == folder]
        if own and not found_any:
            where = "" if folder == "." else f" in {folder}"
            problem = f"`{command}` finds no test{where}, though these look like tests: {some(own)}."
            raise PawlError(problem, "\n".join(suite.gaps) or WIDEN)


def _require_evidence(proof: EvidenceRunner, survey: Survey, todo: Sequence[Feature], files: list[str]) -> None:
    """Sessions may not edit evidence, so a test that exists and does not run could never pass."""
    to_be_written = [split_id(test)[0] for feature in todo for test in proof.unwritten(feature)]
    for feature in [each for each in todo if not each.may_change]:
        opened = [*to_be_written, *(split_id(test)[0] for test in feature.replaces)]
        fixed = [test for test in proof.tests(feature) if _is_frozen(proof, split_id(test)[0], opened, files)]
        if not (unseen := _unseen(fixed, list(survey.outcomes))):
            continue
        with proof.shell() as shell:
            alone = proof.run(shell, unseen)
        if alone.by_exit_code and not alone.failures and not proof.unwritten(feature):
            problem = f"{feature.id}: the test command passes already, and does not say whether it ran {unseen[0]}."
            raise PawlError(problem, "Have the command run it. If the feature is built already, mark it done.")
        is_stopped = any(_is_outside(test, unseen) for test in alone.failures)  # by code that a feature may mend
        if (unseen := _unseen(unseen, list(alone.outcomes))) and not is_stopped:
            problem = f"{feature.id} could never be proven: {unseen[0]} exists, but appears in no test report."
            raise PawlError(problem, "\n".join(survey.suite.gaps) or _fix(unseen[0], alone))


def _is_frozen(proof: EvidenceRunner, path: str, opened: list[str], files: list[str]) -> bool:
    """Whether no session will add to it. A folder with no tests, and Rust's source files, are open to new ones."""
    if any(overlap(path, other) for other in opened):
        return False
    if (proof.root / path).is_dir():
        return any(covers(path, file) for file in files)
    return is_test_file(path) or not path.endswith(".rs")


def _unseen(evidence: list[str], reported: list[str]) -> list[str]:
    """Parameters are ignored, since the feature itself may add a case."""

    def without_parameters(test: str) -> str:
        path, name = split_id(test)
        return f"{path}::{name.partition('/' if path.endswith('.go') else '[')[0]}"

    return [test for test in evidence if not any(overlap(without_parameters(test), other) for other in reported)]


def _is_outside(test: str, evidence: list[str]) -> bool:
    return not any(covers(split_id(item)[0], test) for item in evidence)


def _fix(test: str, alone: Results) -> str:
    path = split_id(test)[0]
    if beside := [other for other in alone.outcomes if covers(path, other)]:
        return f"Correct the id. That file has: {some(beside)}"
    return (
        "Set `test:` in agent.yaml to a command that runs it. "
        f"If the test is still to be written, give its name, as in {path}::NAME."
    )
