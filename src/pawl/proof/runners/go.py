"""go test, read from its JSON events. They name no files, so those are found in the source."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pawl.proof.results import Outcome
from pawl.proof.runners.go_source import declared, files_with_tests, module_of, package_folders, without
from pawl.proof.runners.job import NEVER_RAN, UNFINISHED, Case, Job

STARTED_BY = r"(^| )go test( |$)"
FILTER = "each file"
OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
COMPILE_ERROR = re.compile(r"^(?:vet: )?(\S.*?\.go):(\d+)(?::\d+)?: .*(?:\n\t.*)*", re.MULTILINE)


def prepare(job: Job) -> None:
    flags = ["-json", "-count=1"]
    swaps: dict[str, list[str]] = {"-failfast": []}
    if job.without:
        flags.append(f"-overlay={_overlay(job)}")
    if job.only:
        files = [file for place in job.only for file in files_with_tests(place)]
        flags.append(f"-run=^({'|'.join(name for file in files for name in _chosen(job, file))})$")
        if files and all(module_of(file) == job.folder for file in files) and job.command.startswith("go test"):
            swaps["./..."] = sorted({str(file.parent) for file in files})
    job.intercept("go", flags, swaps)


def _chosen(job: Job, file: Path) -> list[str]:
    """A subtest is run with the whole of its function."""
    named = {name.partition("/")[0] for name in job.names.get(file, ())}
    return [test for test in declared(file) if test in named or not named]


def _overlay(job: Job) -> Path:
    """Have Go see the tree without the files and tests to leave out. The tree itself is not touched."""
    hidden: dict[Path, set[str]] = defaultdict(set)
    for place, name in job.without:
        for file in files_with_tests(place):
            hidden[file].add(name)
    replace = dict.fromkeys(map(str, hidden), "")
    for file, names in hidden.items():
        if "" not in names:
            copy = job.scratch / "overlay" / file.relative_to(job.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(without(file, names), encoding="utf-8")
            replace[str(file)] = str(copy)
    (job.scratch / "overlay.json").write_text(json.dumps({"Replace": replace}))
    return job.scratch / "overlay.json"


def read(job: Job, log: str, code: int) -> list[Case] | None:
    packages: dict[str, list[dict[str, Any]]] = defaultdict(list)
    building = ""  # what the compiler said: events since Go 1.24, plain lines before
    for event in _events(log):
        if "Package" in event:
            packages[event["Package"]].append(event)
        else:
            building += event.get("Output", "")
    building = re.sub(rf"(?m)^.*?/{job.scratch.name}/overlay/", lambda _: f"{job.root}/", building)
    folders = package_folders(job.folder)
    cases = list(_compile_errors(job, building, list(folders.values())))
    for name, events in packages.items():
        if name in folders:
            cases += _package(job, folders[name], events, building)
    return cases if cases or packages.keys() & folders or "matched no packages" in log else None


def readable(log: str) -> str:
    return "".join(event.get("Output", "") for event in _events(log))


def _events(log: str) -> Iterator[dict[str, Any]]:
    for line in log.split("\n"):
        try:
            yield json.loads(line) if line.startswith('{"') and '"Action"' in line else {"Output": line + "\n"}
        except ValueError:
            yield {"Output": line + "\n"}


def _compile_errors(job: Job, building: str, folders: list[Path]) -> Iterator[Case]:
    """A case for each test that does not compile, or for its file where the error is outside any test."""
    errors: dict[str, list[str]] = defaultdict(list)
    starts = [job.folder, *(folder for folder in folders if (folder / "go.mod").exists())]
    for error in COMPILE_ERROR.finditer(building):
        if file := next((start / error[1] for start in starts if os.path.isfile(start / error[1])), None):
            test = next((name for name, lines in declared(file).items() if int(error[2]) in lines), "")
            errors[job.test_id(file, test)].append(error[0])
    for test, lines in errors.items():
        yield Case(test, "failed", "\n".join(lines), "build" if "_test.go" in test else None)


def _package(job: Job, folder: Path, events: list[dict[str, Any]], building: str) -> Iterator[Case]:
    files = [file for file in sorted(folder.glob("*_test.go")) if _present(job, file)]
    homes = {test: file for file in files for test in declared(file)}
    printed: dict[str, list[str]] = defaultdict(list)  # by test; "" is the package
    ends: dict[str, Outcome | None] = {}
    for event in events:
        test = event.get("Test", "")
        printed[test].append(event.get("Output", ""))
        if event["Action"] in ("run", *OUTCOMES):
            ends[test] = OUTCOMES.get(event["Action"])
    verdict, said = ends.pop("", None), "".join(printed[""])
    if verdict == "failed" and not {"failed", None} & {*ends.values()}:  # its build or its TestMain failed
        why = building + said if re.search(r"\[(build|setup) failed\]", said) else said
        yield from (Case(job.test_id(file), "failed", why) for file in files)
        if not ends:
            return
    cases = [
        _case(job.test_id(homes.get(test.partition("/")[0], folder), test), outcome, "".join(printed[test]))
        for test, outcome in ends.items()
    ]
    yield from cases
    unrun: Outcome = "failed" if any(case.stops for case in cases) else "skipped"
    for test, file in homes.items():
        if test not in ends and not test.startswith("Example") and _present(job, file, test):
            yield Case(job.test_id(file, test), unrun, NEVER_RAN)


def _case(test: str, outcome: Outcome | None, text: str) -> Case:
    # When the process exits with status 0 during a test, Go reports that test as passed, without this line.
    if outcome is None or (outcome == "passed" and "--- PASS: " not in text):
        return Case(test, "failed", f"{UNFINISHED}\n{text}", "run")
    return Case(test, outcome, text, "run" if outcome == "failed" and "\npanic: " in text else None)


def _present(job: Job, file: Path, test: str = "") -> bool:
    return not any(file.is_relative_to(place) and name in ("", test) for place, name in job.without)
