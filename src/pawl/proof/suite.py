"""The project's tests: which evidence is a test, and running some or all of them."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from pawl.core.text import clip
from pawl.proof.results import IdIndex, Results, covers, overlap, split_id
from pawl.proof.runners.app import offer_app, with_cause
from pawl.proof.runners.execution import MAX_OUTPUT, Execution, is_unreadable
from pawl.proof.runners.job import Case
from pawl.proof.runners.recognise import Command, recognise
from pawl.proof.runners.selection import execute_selected, named_tests
from pawl.workspace.files import Files
from pawl.workspace.shell import Shell

TEST_FILE = re.compile(
    r"""(^|/)(
        (test_[^/]*|tests?)\.py
      | [^/]+_(test|spec)\.(py|go|rb|exs|dart|sh|c|cc|cpp|lua)
      | (test|test-[^/]+|[^/]+[._-]test|[^/]+\.(spec|e2e))\.[cm]?[jt]sx?
      | (test|__tests__)/((?!fixtures/|helpers/|__mocks__/)[^/]+/)*[^/]+\.[cm]?[jt]sx?
      | tests/([^/]+|[^/]+/main)\.rs
      | tests?/[^/]+\.(c|cc|cpp|cxx)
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
BY_EXIT_CODE = (
    "`{line}` gives no report of single tests, so it is judged by its exit code, and a skipped test goes unseen. "
    "For a report, have it write JUnit XML to {{junit}} or $PAWL_JUNIT."
)


def is_test_file(path: str) -> bool:
    return bool(TEST_FILE.search(path))


class Suite:
    """`dependents` are the commands of the monorepo's other packages that use this one."""

    def __init__(
        self, root: Path, test: str | Mapping[str, str] | None, timeout: float, dependents: Mapping[str, str] = {}
    ) -> None:
        commands = {".": test} if isinstance(test, str) else test or {}
        self.root, self.timeout = root.resolve(), timeout
        self.commands = {split_id(folder)[0]: command for folder, command in commands.items()}
        self._dependents = dependents.keys() - self.commands.keys() if commands else set()
        self.commands |= {folder: dependents[folder] for folder in sorted(self._dependents)}

    def is_test(self, evidence: str) -> bool:
        """Whether it must pass, rather than merely exist. Told by its name, since it may not be written yet."""
        path, name = split_id(evidence)
        if name or is_test_file(path):
            return True
        parts = set(PurePosixPath(path).parts)
        is_folder = (self.root / path).is_dir() or not (PurePosixPath(path).suffix or (self.root / path).exists())
        return bool(parts & TEST_FOLDERS) and not parts & DATA_FOLDERS and is_folder

    def run(self, shell: Shell, evidence: Sequence[str] = (), leave_out: Sequence[str] = ()) -> Results:
        """Run the tests, files and folders that `evidence` names, or else everything.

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
        only = [] if folder in paths else present
        others = self._files_of(leave_out) - self._files_of(evidence) if is_unreadable(command) else set()
        others = set(filter(is_test_file, others))
        for _ in range(MAX_EXECUTIONS if command.runners else 1):  # a JUnit command can't be told to leave tests out
            with _set_aside(shell, sorted(others)):  # their failure could not be told from any other
                last = execute_selected(shell, command, only, named_tests(evidence, only), without, self.timeout)
            results.seconds += last.seconds
            more = [test for test in _in_the_way(last, evidence, leave_out) if test not in without]
            if not more or (evidence and not last.problem and _all_broke_the_build(evidence, last.cases)):
                break
            without += more
            blockers += [case for case in last.cases if case.id in more and case.stops]
        if last.exit_code is not None:
            last = self._by_exit_code(last, command, present, others, is_whole=not evidence)
        if last.problem and folder in self._dependents:  # it counts only if that package's tests ran before
            objection = f"{folder} uses this package, and its tests give no result. {last.problem}"
            last = last._replace(problem=None, timed_out=False, objection=objection)
        if last.objection and not evidence:  # a part of the tests cannot meet a coverage threshold
            results.objections[folder], results.complaints[folder] = last.objection, last.complaints
        results.by_exit_code |= last.exit_code is not None
        results.output += last.output + "\n"
        results.problem = results.problem or last.problem
        results.timed_out |= last.timed_out
        results.gaps += [*last.gaps, down] if down else last.gaps
        results.runners |= {runner: results.runners.get(runner, 0) + count for runner, count in last.passed.items()}
        return [case._replace(text=with_cause(case.text, down)) for case in blockers + last.cases]

    def _by_exit_code(
        self, last: Execution, command: Command, paths: list[str], unrun: set[str], is_whole: bool
    ) -> Execution:
        """Each file gets the command's outcome. If the whole suite fails, nothing is known of any test."""
        note = BY_EXIT_CODE.format(line=command.line)
        failure = f"`{command.line}` exited with {last.exit_code}:\n{last.output}"
        if is_whole and last.exit_code:
            return last._replace(problem=f"{failure}\n{note}".strip())
        places = [command.folder] if is_whole else paths
        files = [file for file in self._files_of(places) - unrun if self.folder_of(file) == command.folder]
        cases = [Case(file, "failed" if last.exit_code else "passed", failure) for file in sorted(files)]
        return last._replace(cases=cases, gaps=[*last.gaps, note])

    def _files_of(self, tests: Sequence[str]) -> set[str]:
        """The files that these name, and the test files in the folders that they name."""
        paths = {split_id(test)[0] for test in tests}
        files = Files(self.root).list() if paths else []
        return {file for file in files for path in paths if file == path or (covers(path, file) and is_test_file(file))}

    def _exists(self, path: str) -> bool:
        is_inside = not path.startswith(("/", "../")) and path != ".."
        return (is_inside or self.folder_of(path) in self._dependents) and os.path.exists(self.root / path)


@contextmanager
def _set_aside(shell: Shell, files: Sequence[str]) -> Iterator[None]:
    """The shell moves them, so that no link can lead out of the sandbox."""
    places = [(f"./{file}", str(shell.tmp / f"set-aside-{number}")) for number, file in enumerate(files)]
    for here, aside in places:
        shell.run(shlex.join(["mv", here, aside]), 60)
    try:
        yield
    finally:
        for here, aside in places:
            shell.run(shlex.join(["mv", aside, here]), 60)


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
    """The evidence. Where some is missing, its file's other tests and broken files follow, as they may tell why."""
    wanted, left_out = IdIndex(evidence), IdIndex(leave_out)
    own = [case for case in cases if wanted.overlaps(case.id)]
    found = IdIndex(case.id for case in own)
    missing = [item for item in evidence if not found.overlaps(item)]
    files = {split_id(item)[0] for item in missing}
    return own + [
        case
        for case in cases
        if (split_id(case.id)[0] in files and not left_out.around(case.id))
        or (missing and case.outcome == "failed" and (case.stops or "::" not in case.id))
    ]
