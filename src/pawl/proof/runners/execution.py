"""Running a test command once and reading its report."""

import re
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from pawl.core.text import clip
from pawl.proof.results import MAX_FAILURE, split_id
from pawl.proof.runners import events, gradle, junit, playwright
from pawl.proof.runners.complaints import SHORTFALL, complaints_in
from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.recognise import Command
from pawl.workspace.shell import Shell

MAX_OUTPUT = 15_000  # characters
MAX_LOG = 200_000_000  # bytes
MISSING_PROGRAM = re.compile(r"No module named '?pytest|: (command )?not found")
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
ENVIRONMENT = {"CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}  # NO_COLOR would fail a project's tests of its own colours


class Execution(NamedTuple):
    cases: list[Case]
    output: str
    seconds: float
    problem: str | None
    timed_out: bool
    gaps: list[str]
    passed: dict[str, int]  # by runner
    objection: str  # why the command failed, if failing tests are not the reason
    complaints: list[str]
    exit_code: int | None  # given where there is no report, and this is all that the tests can be judged by


def execute(
    shell: Shell, command: Command, only: list[str], ids: list[str], without: list[str], timeout: float
) -> Execution:
    runners = command.runners or [junit]
    with tempfile.TemporaryDirectory(prefix="tests-", dir=shell.tmp, ignore_cleanup_errors=True) as scratch:
        root = command.root
        left = [(root / path, name) for path, name in map(split_id, without)]
        job = Job(
            root,
            root / command.folder,
            Path(scratch),
            command.line,
            command.recipe,
            [root / path for path in only],
            left,
        )
        for path, name in map(split_id, ids):
            job.names.setdefault(root / path, []).append(name)
        for runner in runners:
            runner.prepare(job)
        events.describe(job)
        done = shell.run(_script(job), timeout, cwd=command.folder, env=ENVIRONMENT)
        log = output = _read(job.scratch / "log") + done.output
        lacks_coverage = bool(SHORTFALL.search(log))
        code = 0 if lacks_coverage else done.code  # of the tests themselves
        reports = {runner: cases for runner in runners if (cases := runner.read(job, log, code)) is not None}
        runner_failed = (job.scratch / "runner-failed").exists()  # a probe hid its exit code, so that later steps run
        gaps = [gap for runner in runners if hasattr(runner, "gaps") for gap in runner.gaps(job)]
    for runner in runners:
        output = getattr(runner, "readable", str)(output)
    whole_output, output = output, clip(output.strip(), MAX_OUTPUT)
    problem, exit_code = None, None
    if done.timed_out:
        problem = (
            f"`{command.line}` timed out after {timeout:g} seconds. "
            "Mend what hangs, or raise `test_timeout` in agent.yaml."
        )
    elif not reports and is_unreadable(command) and not _lacks_a_program(done.code, output):
        exit_code, output = done.code, _explained(shell, output)
    elif not reports:
        problem = _no_report(command, done.code, _explained(shell, output))
    else:
        silent = [_name(runner) for runner in runners if runner not in reports]
        gaps += _half_seen(command, silent, _explained(shell, output[-1_000:]))
    passed = {_name(each): sum(case.outcome == "passed" for case in reports.get(each, ())) for each in runners}
    in_browser = reports.pop(playwright, [])
    cases = [
        case._replace(text=_explained(shell, case.text)) if case.outcome == "failed" else case
        for case in playwright.merge_with_unit_tests(
            in_browser, [case for report in reports.values() for case in report]
        )
    ]
    failures = [case.text for case in cases if case.outcome == "failed"]
    step_failed = done.code and (command.runners or not failures)  # with no probe, a failing test sets the exit code
    gate_failed = lacks_coverage if failures else runner_failed
    objection, complaints = "", []
    if (step_failed or gate_failed) and reports and not problem:
        ending = _explained(shell, output[-MAX_FAILURE // 2 :])
        objection = f"`{command.line}` fails, apart from any failing test. Its output ends:\n{ending}"
        complaints = complaints_in(whole_output, "\n".join(failures))
    return Execution(
        cases, output, done.seconds, problem, done.timed_out, gaps, passed, objection, complaints, exit_code
    )


def is_unreadable(command: Command) -> bool:
    """Whether it starts no runner that Pawl knows, and promises no JUnit XML."""
    return not command.runners and "{junit}" not in command.line and "PAWL_JUNIT" not in command.recipe


def _lacks_a_program(code: int, output: str) -> bool:
    return code == 127 or bool(code and MISSING_PROGRAM.search(output))


def _name(runner: ModuleType) -> str:
    return runner.__name__.rpartition(".")[2]


def _explained(shell: Shell, failure: str) -> str:
    """With paths from the root, since a checkout's are long, and with the hints that Shell could not give."""
    text = clip(COLOUR.sub("", failure).replace(f"file://{shell.root}/", "").replace(f"{shell.root}/", ""), MAX_FAILURE)
    given = {**dict.fromkeys(shell.sandbox.env, ""), **shell.env}
    hint = shell.hint(text, given)
    return f"{text.rstrip()}\n[sandbox] {hint}" if hint else text


def _script(job: Job) -> str:
    exports = [
        f'export {name}={shlex.quote(value)}"${{{name}:+{separator}${name}}}"'
        for name, (value, separator) in job.added.items()
    ]
    return "\n".join([f"exec >>{shlex.quote(str(job.scratch / 'log'))} 2>&1", *exports, job.command])


def _read(log: Path) -> str:
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        return COLOUR.sub("", file.read(MAX_LOG).decode(errors="replace"))


def _half_seen(command: Command, silent: list[str], ending: str) -> Iterator[str]:
    opening = f"`{command.line}` is only half seen:"
    if command.unread:
        yield f"{opening} Pawl cannot read {' or '.join(command.unread)}, so only its exit code counts."
    if silent:
        yield f"{opening} there was no report from {' or '.join(silent)}. The output ended:\n{ending}"


def _no_report(command: Command, code: int, output: str) -> str:
    if _lacks_a_program(code, output):
        fix = "A program is missing: install it in init.sh, or correct `test:` in agent.yaml."
    elif f"No module named '{events.PACKAGE}" in output:
        fix = "It overwrites PYTHONPATH, which Pawl needs. In a Makefile, add to it: PYTHONPATH=src:$$PYTHONPATH."
    elif gradle in command.runners and not gradle.PROGRAM.search(command.line):
        fix = "Pawl cannot reach Gradle inside a script. Call it directly, as in `test: ./gradlew test`."
    elif "Could not initialize native services" in output:
        fix = "Gradle must write to its home. Name ~/.gradle under sandbox.writable in agent.yaml."
    elif command.runners:
        fix = "It stopped before any test was reported. Mend what it printed, or correct `test:` in agent.yaml."
    else:
        fix = "Mend any error below. It has to write JUnit XML to {junit} or $PAWL_JUNIT."
    return f"`{command.line}` gave no test report (exit code {code}). {fix}\n{clip(output, 2_000)}".strip()
