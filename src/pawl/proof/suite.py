"""The project's tests: which evidence is a test, and running some or all of them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from pawl.core.text import clip
from pawl.proof.results import Results, covers, overlap, split_id
from pawl.proof.runners.app import offer_app, with_cause
from pawl.proof.runners.execution import MAX_OUTPUT, Execution, execute
from pawl.proof.runners.job import Case
from pawl.proof.runners.recognise import recognise
from pawl.workspace.shell import Shell

TEST_FILE = re.compile(
    r"""(^|/)(
        (test_[^/]*|tests?)\.py
      | [^/]+_(test|spec)\.(py|go|rb|exs|dart|sh|c|cc|cpp|lua)
      | (test|test-[^/]+|[^/]+[._-]test|[^/]+\.(spec|e2e))\.[cm]?[jt]sx?
      | (test|__tests__)/((?!fixtures/|helpers/|__mocks__/)[^/]+/)*[^/]+\.[cm]?[jt]sx?
      | tests/([^/]+|[^/]+/main)\.rs
      | src/test/(java|kotlin)/([^/]+/)*(Test[A-Z][^/]*|[^/]+IT)\.(java|kt)
      | [^/]+Tests?\.(java|kt|cs|php|swift|scala)
      | test_[^/]+\.(rb|sh|c|cc|cpp)
      | [^/]+\.bats
    )$""",
    re.VERBOSE,
)
TEST_FOLDERS = {"test", "tests", "__tests__", "spec"}
DATA_FOLDERS = {"data", "fixtures", "helpers", "snapshots", "testdata", "__mocks__", "__snapshots__"}
MAX_EXECUTIONS = 30
NO_COMMAND = "There is no test command. Set `test:` in agent.yaml, for example `test: python -m pytest`."


def is_test_file(path: str) -> bool:
    return bool(TEST_FILE.search(path))


class Suite:
    def __init__(self, root: Path, test: str | Mapping[str, str] | None, timeout: float) -> None:
        commands = {".": test} if isinstance(test, str) else test or {}
        self.root, self.timeout = root.resolve(), timeout
        self.commands = {split_id(folder)[0]: command for folder, command in commands.items()}

    def is_test(self, evidence: str) -> bool:
        """Whether it must pass, rather than merely exist. Told by its name, since it may not be written yet."""
        path, name = split_id(evidence)
        if name or is_test_file(path):
            return True
        parts = set(PurePosixPath(path).parts)
        is_folder = (self.root / path).is_dir() or not (PurePosixPath(path).suffix or (self.root / path).exists())
        return bool(parts & TEST_FOLDERS) and not parts & DATA_FOLDERS and is_folder

    def run(self, shell: Shell, evidence: Sequence[str] = (), leave_out: Sequence[str] = ()) -> Results:
        """Run the files that `evidence` names, or else everything.

        Tests in `leave_out` are dropped only if they stop others, so those of them that pass still guard the code.
        """
        results = Results(problem=None if self.commands else NO_COMMAND)
        cases: list[Case] = []
        for folder in self.commands:
            paths = sorted({path for item in evidence if (path := self._part_for(folder, split_id(item)[0]))})
            if paths or not evidence:
                cases += self._run_in(shell, folder, paths, evidence, leave_out, results)
        for case in _concerning(evidence, leave_out, cases) if evidence else cases:
            results.add(case.id, case.outcome, case.text)
        results.output = clip(results.output.strip(), MAX_OUTPUT)
        return results

    def folder_of(self, path: str) -> str | None:
        """Whose command runs it: the closest directory's."""
        return max((folder for folder in self.commands if covers(folder, path)), key=_depth, default=None)

    def _part_for(self, folder: str, path: str) -> str | None:
        """What of `path` is for `folder`'s command to run."""
        if covers(path, folder):
            return folder
        return path if folder == self.folder_of(path) else None

    def _run_in(
        self,
        shell: Shell,
        folder: str,
        paths: list[str],
        evidence: Sequence[str],
        leave_out: Sequence[str],
        results: Results,
    ) -> list[Case]:
        """Run one directory's command, and again without whatever stopped other tests from running."""
        if not (self.root / folder).is_dir():
            results.problem = f"`test:` in agent.yaml names {folder}, which is not a directory. Correct it."
            return []
        command = recognise(shell, self.root, folder, self.commands[folder])
        present = [path for path in paths if self._exists(path)]
        if paths and not present and command.runners:
            results.output += "".join(f"{path} does not exist in the repository.\n" for path in paths)
            return []
        down = offer_app(shell, self.commands[folder], folder)
        without: list[str] = []
        blockers: list[Case] = []
        for _ in range(MAX_EXECUTIONS if command.runners else 1):  # a JUnit command can't be told to leave tests out
            last = execute(shell, command, [] if folder in paths else present, without, self.timeout)
            results.seconds += last.seconds
            more = [test for test in _in_the_way(last, evidence, leave_out) if test not in without]
            if not more or (evidence and not last.problem and _all_broke_the_build(evidence, last.cases)):
                break
            without += more
            blockers += [case for case in last.cases if case.id in more and case.stops]
        results.output += last.output + "\n"
        results.problem = results.problem or last.problem
        results.timed_out |= last.timed_out
        results.gaps += [*last.gaps, down] if down else last.gaps
        results.runners |= {runner: results.runners.get(runner, 0) + count for runner, count in last.passed.items()}
        return [case._replace(text=with_cause(case.text, down)) for case in blockers + last.cases]

    def _exists(self, path: str) -> bool:
        return not path.startswith(("/", "../")) and path != ".." and os.path.exists(self.root / path)


def _depth(folder: str) -> int:
    return len(PurePosixPath(folder).parts)


def _in_the_way(last: Execution, evidence: Sequence[str], leave_out: Sequence[str]) -> list[str]:
    """What to run without next time: any file that broke the build, and others' tests that crashed or hung."""

    def may_drop(test: str) -> bool:
        return any(overlap(test, item) for item in leave_out) and not any(overlap(test, item) for item in evidence)

    stopped = [case.id for case in last.cases if case.stops]
    culprits = list(filter(may_drop, stopped))
    if last.timed_out:  # all at once, since finding the hangs one by one would cost a time limit each
        return [*culprits, *filter(may_drop, leave_out)] if culprits or not stopped else []
    return culprits + [case.id for case in last.cases if case.stops == "build"]


def _all_broke_the_build(evidence: Sequence[str], cases: list[Case]) -> bool:
    """Whether all of the evidence broke the build itself, so that running the rest would add nothing."""
    return all(any(case.stops == "build" and covers(case.id, item) for case in cases) for item in evidence)


def _concerning(evidence: Sequence[str], leave_out: Sequence[str], cases: list[Case]) -> list[Case]:
    """The evidence first, then its files' other tests. Where some is missing, broken files may tell why."""
    own = [case for case in cases if any(overlap(item, case.id) for item in evidence)]
    missing = not all(any(overlap(item, case.id) for case in own) for item in evidence)
    files = {split_id(item)[0] for item in evidence}
    return own + [
        case
        for case in cases
        if (split_id(case.id)[0] in files and not any(covers(item, case.id) for item in leave_out))
        or (missing and case.outcome == "failed" and (case.stops or "::" not in case.id))
    ]
