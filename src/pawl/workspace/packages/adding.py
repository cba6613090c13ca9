"""Adding and removing named packages with the project's own package manager."""

import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.workspace.packages import pip, requirements
from pawl.workspace.packages.declared import node_versions
from pawl.workspace.packages.detection import is_declared, projects, read_manifest
from pawl.workspace.packages.managers import PIP, PNPM_INSTALL, POETRY_HERE, VENV, Tooling, usual_operator
from pawl.workspace.packages.pip import Run

NAME, VERSION = r"[A-Za-z0-9][A-Za-z0-9._-]*", r"[0-9][A-Za-z0-9.*+-]*"
BOUND = rf"(?:==|~=|!=|>=|<=|<|>){VERSION}"
PACKAGES = {  # what a registry's package looks like in each language, and an example
    "python": (rf"{NAME}(\[{NAME}(,{NAME})*\])?({BOUND}(,{BOUND})*)?", "requests>=2.31"),
    "node": (rf"(@{NAME}/)?{NAME}(@([~^]?{VERSION}|latest))?", "zod@^3.23"),
    "go": (rf"[a-z0-9-]+(\.[a-z0-9-]+)+(/{NAME})+(@(v{VERSION}|latest))?", "github.com/google/uuid@v1.6.0"),
    "rust": (rf"[A-Za-z][A-Za-z0-9_-]*(@[~^=]?{VERSION})?", "serde@1"),
}
ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z2?|tar\.\w+)($|[\[@=<>~!])", re.IGNORECASE)


class Change(NamedTuple):
    names: Sequence[str]  # where the project has several managers, `npm:left-pad` or `frontend:left-pad` picks one
    dev: bool = False
    remove: bool = False


class Commands(NamedTuple):
    add: str
    remove: str
    dev: str = ""
    pins: Mapping[str, str] = {}  # the option that writes a version with each operator
    no_install: str = ""  # change only the manifest and the lock file
    no_scripts: str = ""  # run none of a package's code


def _by_yarn_version(first: str, later: str) -> str:
    """Yarn 1 and its successors each refuse the other's options."""
    return f'$(case "$(yarn --version)" in (1.*) echo {first};; (*) echo {later};; esac)'


NPM = "npm --no-audit --no-fund"
NPM_PINS = {"==": "--save-exact", "~": "--save-prefix=~"}
YARN_ROOT, YARN_INERT = _by_yarn_version("-W", ""), _by_yarn_version("--ignore-scripts", "--mode=skip-build")
POETRY = f"{POETRY_HERE}; poetry --no-interaction"
COMMANDS = {
    "uv": Commands("uv add", "uv remove", "--dev", {"==": "--bounds exact"}, "--no-sync", "--no-build"),
    "poetry": Commands(f"{POETRY} add", f"{POETRY} remove", "--group dev", {}, "--lock"),
    "npm": Commands(f"{NPM} install", f"{NPM} uninstall", "-D", NPM_PINS, "--package-lock-only", "--ignore-scripts"),
    "pnpm": Commands("pnpm add --ignore-workspace-root-check", "pnpm remove", "-D", NPM_PINS, "--lockfile-only"),
    "yarn": Commands(
        f"yarn add {YARN_ROOT}", f"yarn remove {YARN_ROOT}", "-D", {"==": "-E", "~": "-T"}, YARN_INERT, YARN_INERT
    ),
    "bun": Commands("bun add", "bun remove", "--dev", {"==": "--exact"}, "--lockfile-only", "--ignore-scripts"),
    "go": Commands("go get", "go get"),
    "cargo": Commands("cargo add", "cargo remove", "--dev"),
}
# pnpm adds nothing to a node_modules from another store than the sandbox's, but it will install that afresh.
AFTERWARDS = {"pnpm": PNPM_INSTALL, "go": "go mod download", "cargo": "cargo fetch"}
# For the managers that have no option for it.
NO_SCRIPTS = "export POETRY_INSTALLER_ONLY_BINARY=:all: npm_config_ignore_scripts=true; "


def change_packages(root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    """Edit the manifests and lock files. With `install`, install too; without `scripts`, run no package's code."""
    for (folder, manager), packages in by_manager(root, change.names).items():
        enter = f"cd {shlex.quote('./' + folder)} || exit; " + ("" if scripts else NO_SCRIPTS)

        def run_there(command: str, enter: str = enter) -> str:
            return run(enter + command)

        if manager == "pip":
            _with_pip(root / folder, change._replace(names=packages), run_there, install, scripts)
        else:
            _with_manager(manager, root / folder, change._replace(names=packages), run_there, install, scripts)


def by_manager(root: Path, names: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    """The plain names for each folder and manager. All are checked before any is acted on."""
    usable = [(each, folder) for folder, toolings in projects(root).items() for each in toolings if each.install]
    if not usable:
        raise PawlError("This project has no package manager yet.", "Write its manifest or its first source file.")
    labels = {each.name if folder == "." else folder: (each, folder) for each, folder in usable}
    declared = [label for label, (each, folder) in labels.items() if is_declared(each, root / folder)]
    found = defaultdict(list)
    for name in names:
        label, _, package = name.strip().partition(":")
        if label not in labels or not package:
            if len(declared) > 1:
                choices = " or ".join(f"`{label}:NAME`" for label in declared)
                raise PawlError("This project has several package managers.", f"Say which, as {choices}.")
            label, package = next(iter(declared or labels)), name.strip()
        tooling, folder = labels[label]
        _check_name(tooling, package)
        found[folder, tooling.name].append(package)
    return found


def _check_name(tooling: Tooling, package: str) -> None:
    form, example = PACKAGES[tooling.language]
    is_plain = len(package) <= 200 and re.fullmatch(form, package) and not ARCHIVE.search(package)
    if not is_plain or (tooling.language == "python" and not requirements.canonical(package)):
        fix = f"Give each as a name with an optional version, such as `{example}`: no flag, URL or path."
        raise PawlError(f"`{package[:200]}` is not a plain {tooling.name} package name.", fix)


def _with_pip(root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    options = "" if scripts else "--only-binary :all:"
    if change.remove:
        pip.remove(root, change.names)
    else:
        pip.add(root, change.names, change.dev, run, options)
    if install and change.remove:
        run(f"[ ! -d .venv ] || {{ {VENV} && .venv/bin/python -m pip uninstall --yes {shlex.join(change.names)}; }}")
    elif install:
        run(f"{VENV} && {PIP} {options} pytest {shlex.join(pip.entries(root, change.names))}")


def _with_manager(manager: str, root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    commands = COMMANDS[manager]
    options = {"" if scripts else commands.no_scripts, "" if install and manager != "pnpm" else commands.no_install}
    if not change.remove:
        options.add(commands.pins.get(usual_operator(_versions(manager, root)), ""))
    by_section = defaultdict(list)
    for name in change.names:
        word = f"{name.partition('@')[0]}@none" if change.remove and manager == "go" else name
        for section in _sections(manager, root, name) or [commands.dev if change.dev else ""]:
            by_section[section].append(word)
    for section, names in by_section.items():
        command = commands.remove if change.remove else commands.add
        run(" ".join(filter(None, [command, *sorted(options), section, shlex.join(names)])))
    if install and manager in AFTERWARDS:
        run(AFTERWARDS[manager])


def _versions(manager: str, root: Path) -> list[str]:
    if manager == "uv":
        return [requirements.version_of(each) for listed in requirements.sections(root).values() for each in listed]
    return list(node_versions(read_manifest(root / "package.json")).values())


def _sections(manager: str, root: Path, name: str) -> list[str]:
    """The options that name where the package is listed already. Without them, these managers would list it twice."""
    if manager not in ("uv", "poetry"):
        return []
    options = {requirements.GROUPS: "--group", requirements.EXTRAS: "--optional"}
    found = [section.keys for section in pip.sections_with(requirements.sections(root), name) if section.keys]
    return [shlex.join([options[keys[:-1]], keys[-1]]) if keys[:-1] in options else "" for keys in found]
