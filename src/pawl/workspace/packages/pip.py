"""Adding and removing packages under pip, which writes nothing down itself."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.packages import requirements
from pawl.workspace.packages.ecosystem import Change, Run, usual_operator
from pawl.workspace.packages.requirements import EXTRAS, GROUPS, MAIN, PYPROJECT, Section, canonical, version_of

REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
TESTING = ("test", "testing", "tests")  # the usual names of extras and dependency groups
VENV = "{ [ -d .venv ] || python3 -m venv .venv; } && { [ -x .venv/bin/pip ] || .venv/bin/python -m ensurepip; }"
PIP_INSTALL = ".venv/bin/python -m pip install --disable-pip-version-check"
Listed = dict[Section, list[str]]
# pip's report is too long to print whole.
VERSIONS = """
import json, sys
asked = [each["metadata"] for each in json.load(sys.stdin)["install"] if each["requested"]]
print(*(each["name"] + "==" + each["version"].partition("+")[0] for each in asked))
"""


def change_packages(root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    options = "" if scripts else "--only-binary :all:"
    if change.remove:
        remove(root, change.names)
    else:
        add(root, change.names, change.dev, run, options)
    if install and change.remove:
        run(f"[ ! -d .venv ] || {{ {VENV} && .venv/bin/python -m pip uninstall --yes {shlex.join(change.names)}; }}")
    elif install:
        run(f"{VENV} && {PIP_INSTALL} {options} pytest {shlex.join(entries(root, change.names))}")


def add(root: Path, packages: Sequence[str], dev: bool, run: Run, options: str) -> None:
    """A package that is listed already stays where it is. Versions are pinned as the others there are."""
    listed = requirements.sections(root)
    home = _home(root, listed, dev)
    if not (root / home.file).resolve().is_relative_to(root.resolve()):
        raise PawlError(f"{home.file} is a link out of the project.", "Replace it with a file.")
    unpinned = []
    for package in packages:
        for section in sections_with(listed, package) or [home]:
            requirements.put(root, section, package)
            if operator := _pin(listed, section, package):
                unpinned.append((section, package, operator))
    versions = _resolve(root, [each[:2] for each in unpinned], run, options) if unpinned else {}
    for section, package, operator in unpinned:
        if version := versions.get(canonical(package)):
            requirements.put(root, section, package.removesuffix(version_of(package)) + operator + version)


def remove(root: Path, packages: Sequence[str]) -> None:
    listed = requirements.sections(root)
    for package in packages:
        if not (found := sections_with(listed, package)):
            raise PawlError(f"No requirements file or pyproject.toml lists {package}.", "Check the name.")
        for section in found:
            requirements.remove(root, section, package)


def sections_with(listed: Listed, package: str) -> list[Section]:
    return [section for section in listed if canonical(package) in map(canonical, listed[section])]


def entries(root: Path, packages: Sequence[str]) -> list[str]:
    """How the project lists these packages now."""
    names, listed = set(map(canonical, packages)), requirements.sections(root)
    return list(dict.fromkeys(each for section in listed for each in listed[section] if canonical(each) in names))


def _home(root: Path, listed: Listed, dev: bool) -> Section:
    """The first of the usual places that the project has. Every init.sh that Pawl has written installs the default."""
    places = [Section("requirements.txt"), MAIN, Section("requirements/base.txt")]
    if dev:
        script = root / "init.sh"
        tables = [GROUPS, EXTRAS] if not script.is_file() or b"--group" in script.read_bytes() else [EXTRAS]
        places = [Section(name) for name in (*REQUIREMENTS[1:], "requirements/dev.txt")]
        places += [Section(PYPROJECT, (*table, name)) for name in (*TESTING, "dev") for table in tables]
    return next((place for place in places if place in listed), places[0])


def _pin(listed: Listed, section: Section, package: str) -> str:
    """The operator to write it with, once its version is known. Empty if it is to stay as it was given."""
    others = listed.get(section) or [each for some in listed.values() for each in some]
    operator, given = usual_operator(map(version_of, others)), version_of(package)
    if given:  # among exact versions a range becomes one too
        return operator if operator == "==" and not re.fullmatch(r"==[^*,]+", given) else ""
    return operator if operator in ("==", "~=", ">=") and not sections_with(listed, package) else ""


def _resolve(root: Path, placed: Sequence[tuple[Section, str]], run: Run, options: str) -> dict[str, str]:
    """The versions that go with the project's other requirements."""
    listed, (sections, packages) = requirements.sections(root), zip(*placed, strict=True)
    files = [each.file for each in listed if each.file in REQUIREMENTS or (each in sections and not each.keys)]
    wanted = shlex.join([*(f"--requirement={file}" for file in files), "--", *listed.get(MAIN, []), *packages])
    run(f"{VENV} && {PIP_INSTALL} --quiet 'pip>=22.2'")  # the first that can report
    report = '"$TMPDIR/report.json"'
    resolve = f"{PIP_INSTALL} --quiet --dry-run --ignore-installed --report {report} {options} {wanted}"
    printed = run(f"{resolve} && .venv/bin/python -c {shlex.quote(VERSIONS)} <{report}")
    return {canonical(pin): pin.partition("==")[2] for pin in printed.splitlines()[-1].split()}
