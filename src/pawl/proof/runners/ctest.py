"""CTest, read from its JUnit XML. That names no file, so each test's source is looked for."""

import os
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

from pawl.proof.runners.job import Case, Job, literal
from pawl.proof.runners.junit import verdict

STARTED_BY = r"(^| )ctest( |$)"
FILTER = "all files"
SOURCES = (".c", ".cc", ".cpp", ".cxx")
COMPILE_ERROR = re.compile(r"(?m)^(/.+?):\d+:\d+: (?:fatal )?error: .*(?:\n .*)*")
# As GoogleTest names its tests, and as Catch2 and doctest do.
DEFINITION = re.compile(r'\bTEST\w*\(\s*(?:(\w+)\s*,\s*(\w+)|"([^"]+)")')

REAL = """own={own}
PATH=${{PATH%%"$own"*}}${{PATH#*"$own"}}
"""
# One test that does not compile must not stop the others. Cleaning leaves no old program to pass in its place.
CMAKE = """[ "$1" = --build ] || exec cmake "$@"
cmake "$@" && exit
: >{failed}
folder=$2
shift 2
MAKEFLAGS=-k cmake --build "$folder" --clean-first "$@"
exit 0
"""
CTEST = """for word; do shift; [ "$word" = --stop-on-failure ] || set -- "$@" "$word"; done
ctest --output-junit {report} {chosen} "$@" || : >{failed}
"""


def prepare(job: Job) -> None:
    folder = str(job.scratch / "bin")
    names = {"own": f"{folder}:", "report": job.scratch / "ctest.xml", "failed": job.scratch / "runner-failed"}
    words = {key: shlex.quote(str(value)) for key, value in names.items()}
    can_choose = job.names and not re.search(r"ctest.* (-R|--tests-regex|-I|--preset)", job.recipe)
    chosen = ["-R", f"^({'|'.join(map(literal, job.all_names))})($|::|\\[)"] if can_choose else []
    for program, text in {"cmake": CMAKE, "ctest": CTEST}.items():
        job.script(program, (REAL + text).format(chosen=shlex.join(chosen), **words))
    job.prepend("PATH", folder, ":")


def read(job: Job, log: str, code: int) -> list[Case] | None:
    try:
        tests = list(ElementTree.parse(job.scratch / "ctest.xml").iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return None
    cases = [Case(job.test_id(error[1]), "failed", error[0]) for error in COMPILE_ERROR.finditer(log)]
    homes = _homes(job.folder)
    for test in tests:
        name, (outcome, text) = test.get("name", ""), verdict(test)
        if (skip := test.find("skipped")) is not None and not skip.get("message", "").startswith("SKIP_"):
            outcome, text = "failed", f"It was not built.\n{log}"
        file = next((homes[each] for each in (f"test_{name}", f"{name}_test", name) if each in homes), "CMakeLists.txt")
        cases.append(Case(job.test_id(file, name), outcome, f"{text}\n{test.findtext('system-out', '')}"))
    return cases


def _homes(top: Path) -> dict[str, Path]:
    """The sources of tests, by their own names and by those of the tests that they define."""
    homes: dict[str, Path] = {}
    for folder, inner, files in os.walk(top):
        inner[:] = [] if "CMakeCache.txt" in files and Path(folder) != top else sorted(set(inner) - {".git"})
        for path in [Path(folder, name) for name in sorted(files) if name.endswith(SOURCES)]:
            if "test" in str(path.relative_to(top)).lower() and path.is_file():
                defined = DEFINITION.findall(path.read_text(errors="replace"))
                for name in [path.stem, *(title or f"{suite}.{case}" for suite, case, title in defined)]:
                    homes.setdefault(name, path)
    return homes
