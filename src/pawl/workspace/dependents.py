"""The other packages of a monorepo that use the kit's folder, and so can be broken by a change to it.

A package uses another if any of its files names it. Many reach a neighbour by path, and declare nothing.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from pawl.workspace.compiled import TEST
from pawl.workspace.git import Repo
from pawl.workspace.packages.detection import NOT_PROJECTS, detect_test
from pawl.workspace.packages.ecosystems import ECOSYSTEMS
from pawl.workspace.packages.reading import read_manifest, text_of

MARKERS = {"agent.yaml", *(name for each in ECOSYSTEMS if each.install for name in each.markers)}
SAMPLES = {*NOT_PROJECTS, "fixtures", "testdata"}
NOT_MODULES = {"conftest", "setup", "noxfile", "test", "tests", "src"}


def dependents(user: Repo, commit: str) -> dict[str, str]:
    """The test command of each that uses it, at first hand or through another, by folder from the kit's."""
    if not (own := user.prefix.rstrip("/")):
        return {}
    top = user.top
    files = [path for path in top.entries(commit) if SAMPLES.isdisjoint(PurePosixPath(path).parts[:-1])]
    packages = {os.path.dirname(path) or "." for path in files if os.path.basename(path) in MARKERS}
    packages = {each for each in packages if (top.root / each).is_dir() and not each.startswith(f"{own}/")} | {own}
    owners = {path: next((str(up) for up in PurePosixPath(path).parents if str(up) in packages), "") for path in files}
    above = set(map(str, PurePosixPath(own).parents))  # a workspace's root lists every package, and passes nothing on
    affected = [own]
    for package in affected:
        if package not in above:
            users = {owners.get(path) for path in _naming(top, commit, package)}
            affected += sorted(each for each in users if each and each not in affected)
    tested = {owner for path, owner in owners.items() if TEST.search(path)}
    affected = [each for each in affected[1:] if each in tested or each not in above]
    commands = {os.path.relpath(each, own): _test_command(top.root / each) for each in affected}
    return {folder: command for folder, command in commands.items() if command}


def _naming(top: Repo, commit: str, package: str) -> list[str]:
    """The files that hold the package's path, or one of its names in quotes, in a list or in an import."""
    names = "|".join(re.sub(r"\\-|_", "[-_]", re.escape(name)) for name in sorted(set(_names(top.root / package))))
    folder, whole = (re.escape(each).replace("\\-", "-") for each in (os.path.basename(package), package))
    path = rf"\.\./([^ /]+/)*{folder}|{whole if '/' in package else folder + '/[^ ]+'}"
    pattern = rf"""({path}|(["'>]:?|^[[:space:]]*((from|import|use) )?)({names}))([^[:alnum:]_-]|$)"""
    found = top.git("grep", "-lzIE", "--no-color", "-e", pattern, commit, check=False).split("\0")[:-1]
    return [each.removeprefix(f"{commit}:") for each in found if not each.endswith((".md", ".rst"))]


def _names(folder: Path) -> Iterator[str]:
    yield folder.name
    python = read_manifest(folder / "pyproject.toml")
    tables = [python.get("project"), python.get("tool", {}).get("poetry"), read_manifest(folder / "package.json")]
    tables.append(read_manifest(folder / "Cargo.toml").get("package"))
    yield from (str(table["name"]) for table in tables if isinstance(table, dict) and table.get("name"))
    yield from re.findall(r"(?m)^module\s+(\S+)", text_of(folder / "go.mod"))
    for place in (folder, folder / "src"):
        modules = [file.stem for file in place.glob("*.py")]
        modules += [file.parent.name for file in place.glob("*/__init__.py")]
        yield from (name for name in modules if name not in NOT_MODULES and not name.startswith(("_", "test_")))


def _test_command(folder: Path) -> str:
    """That of its own kit, if it has one."""
    test = read_manifest(folder / "agent.yaml").get("test") or detect_test(folder)
    return str((test.get(".") if isinstance(test, dict) else test) or "")
