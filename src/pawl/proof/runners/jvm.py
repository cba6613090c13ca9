"""What Maven and Gradle share: JUnit XML that names classes, and a compiler that one broken test stops."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from pawl.proof.runners.job import Case, Job
from pawl.proof.runners.junit import verdict

SOURCES = (".java", ".kt", ".groovy", ".scala")
COMPILE_ERROR = re.compile(  # as Maven or javac prints it, with the quoted line and the indented details
    r"^(?:\[ERROR\] )?(/.*?\.java):(?:\[\d+,\d+\]|\d+: error:).*(?:\n.*\n *\^)?(?:\n +\S.*)*", re.MULTILINE
)
SIGNATURE = re.compile(r"(?<=\w)[({][\w.,$\[\] ]*[)}](?=\[|$)")  # `adds(int)[1]`, which each version spells its own way


def classes(job: Job) -> list[tuple[str, list[str]]]:
    """The classes to run, each with its methods or none for all. Empty for all, which is also how a folder is run."""
    if any(path.is_dir() for path in job.only):
        return []
    return [(re.sub(r"\W", "_", path.stem), _methods(job.names.get(path, []))) for path in job.only]


def _methods(names: list[str]) -> list[str]:
    """None if a test goes by a display name, which no filter takes."""
    methods = sorted({name.partition("[")[0].rpartition("::")[2] for name in names})
    return methods if all(re.fullmatch(r"[a-z_]\w*", method, re.ASCII) for method in methods) else []


def left_out(job: Job) -> list[str]:
    """The files that the compiler must not see."""
    return [str(path) for path, name in job.without if not name and path.suffix in SOURCES]


def read(job: Job, log: str, code: int, report_folders: set[str]) -> list[Case] | None:
    """Reports stay in the build's own folders, so those from before the job are passed over."""
    started = (job.scratch / "job.json").stat().st_mtime_ns
    sources, reports = defaultdict(list), []
    for path in _files(job.root):
        if path.suffix in SOURCES:
            sources[path.stem].append(path)
        elif path.match("TEST-*.xml") and report_folders & set(path.parts[-3:]) and path.stat().st_mtime_ns >= started:
            reports.append(path)
    cases = _compile_errors(job, log)
    for report in sorted(reports):
        try:
            tests = list(ElementTree.parse(report).iter("testcase"))
        except ElementTree.ParseError:  # cut short by a kill
            continue
        cases += [Case(_test_id(job, test, report, sources), *verdict(test)) for test in tests]
    return cases if cases or not code else None


def _files(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name != "node_modules" and not name.startswith(".")]
        yield from (Path(folder, name) for name in names if name.endswith((".xml", *SOURCES)))


def _compile_errors(job: Job, log: str) -> list[Case]:
    errors: dict[str, dict[str, None]] = defaultdict(dict)
    for error in COMPILE_ERROR.finditer(log):
        errors[job.test_id(error[1])][error[0]] = None
    return [
        Case(file, "failed", "\n".join(texts), "build" if re.search(r"(^|/)src/\w*[Tt]est/", file) else None)
        for file, texts in errors.items()
    ]


def _test_id(job: Job, test: ElementTree.Element, report: Path, sources: dict[str, list[Path]]) -> str:
    """Of the files named like the class, its own is in its package and in the module nearest to the report."""
    group, name = test.get("classname", ""), SIGNATURE.sub("", test.get("name", ""))
    outer, *nested = group.split("$")

    def fit(file: Path) -> tuple[bool, int]:
        in_package = str(file.with_suffix("")).endswith("/" + outer.replace(".", "/"))
        return in_package, len(os.path.commonpath([file, report]))

    file = max(sources.get(outer.rpartition(".")[2], ()), key=fit, default=None)
    if not file:
        return f"{group}::{name}"
    is_fixture = name in ("", group, "initializationError", "classMethod")  # it failed for the whole class
    return job.test_id(file, "::".join(nested if is_fixture else [*nested, name]))
