"""Running the tests that evidence names by id, without the rest of their files."""

from collections.abc import Sequence

from pawl.proof.results import SEVERITY, IdIndex, covers, split_id
from pawl.proof.runners.execution import Execution, execute
from pawl.proof.runners.job import Case
from pawl.proof.runners.recognise import Command
from pawl.workspace.shell import Shell


def named_tests(evidence: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The ids in those of `paths` that the evidence does not also ask for whole."""
    places = [split_id(item) for item in evidence]
    whole = [path for path, name in places if not name]
    partial = {path for path in paths if not any(covers(place, path) for place in whole)}
    return [item for item, (path, _) in zip(evidence, places, strict=True) if path in partial]


def execute_selected(
    shell: Shell, command: Command, only: list[str], ids: list[str], without: list[str], timeout: float
) -> Execution:
    """Run `only`, and in the files of `ids` just those tests.

    A runner's filter may spell a name otherwise than its report does. So an id that it does not find is looked for
    in a run of the whole file, and only that run can show it to be missing or skipped.
    """
    filters = {runner.FILTER for runner in command.runners if hasattr(runner, "FILTER")}
    if not ids or not filters:
        return execute(shell, command, only, [], without, timeout)
    named = {split_id(id)[0] for id in ids}
    rest = [path for path in only if path not in named] if "all files" in filters else []
    first = execute(shell, command, [path for path in only if path not in rest], ids, without, timeout)
    if first.timed_out or any(case.stops == "build" and case.id not in without for case in first.cases):
        return first  # the caller runs it again, without what was in the way
    unseen = [] if _code_is_broken(first.cases, named) else _not_run(ids, first.cases)
    rest += sorted({split_id(id)[0] for id in unseen})
    if not rest:
        return first
    second = execute(shell, command, rest, [], without, timeout)
    return _merged(first, second, sorted({*ids} - {*unseen}), rest)


def _not_run(ids: list[str], cases: list[Case]) -> list[str]:
    """Those that neither failed nor passed in full."""
    passed, skipped, failed = (IdIndex(case.id for case in cases if case.outcome == each) for each in SEVERITY)
    return [id for id in ids if not failed.overlaps(id) and (skipped.inside(id) or not passed.inside(id))]


def _code_is_broken(cases: list[Case], test_files: set[str]) -> bool:
    """Whether another file failed as a whole, as source that does not compile does. No filter is to blame then."""
    return any(case.outcome == "failed" and "::" not in case.id and case.id not in test_files for case in cases)


def _merged(first: Execution, second: Execution, answered: list[str], rest: list[str]) -> Execution:
    """The first run speaks for the ids that it `answered`, and the second for all else in `rest`."""
    known, rerun = IdIndex(answered), IdIndex(rest)
    cases = [case for case in first.cases if known.overlaps(case.id) or not rerun.around(case.id)]
    cases += [case for case in second.cases if "::" not in case.id or not known.overlaps(case.id)]
    return second._replace(
        cases=cases,
        output=f"{first.output}\n{second.output}" if answered else second.output,
        seconds=first.seconds + second.seconds,
        passed={runner: max(count, first.passed[runner]) for runner, count in second.passed.items()},
    )
