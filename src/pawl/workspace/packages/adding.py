"""Adding and removing named packages with the project's own package manager."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.packages.detection import is_declared, projects
from pawl.workspace.packages.ecosystem import Adding, Change, Ecosystem, Run, usual_operator

ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z2?|tar\.\w+)($|[\[@=<>~!])", re.IGNORECASE)


def change_packages(root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    """Edit the manifests and lock files. With `install`, install too; without `scripts`, run no package's code."""
    found = projects(root)
    for (folder, manager), packages in by_manager(root, change.names).items():
        adding = next(each.adding for each in found[folder] if each.name == manager and each.adding)
        enter = f"cd {shlex.quote('./' + folder)} || exit; "
        if adding.no_scripts_variable and not scripts:
            enter += f"export {adding.no_scripts_variable}; "

        def run_there(command: str, enter: str = enter) -> str:
            return run(enter + command)

        if adding.instead:
            adding.instead(root / folder, change._replace(names=packages), run_there, install, scripts)
        else:
            _with_manager(adding, root / folder, change._replace(names=packages), run_there, install, scripts)


def by_manager(root: Path, names: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    """The plain names for each folder and manager. All are checked before any is acted on."""
    usable = [(each, folder) for folder, found in projects(root).items() for each in found if each.install]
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
        manager, folder = labels[label]
        _check_name(manager, package)
        found[folder, manager.name].append(package)
    return found


def _check_name(manager: Ecosystem, package: str) -> None:
    if not (adding := manager.adding):
        raise PawlError(f"Pawl cannot add a package with {manager.name}.", f"Edit {manager.markers[0]} instead.")
    is_plain = len(package) <= 200 and re.fullmatch(adding.form, package) and not ARCHIVE.search(package)
    if not (is_plain and adding.is_valid(package)):
        fix = f"Give each as a name with an optional version, such as `{adding.example}`: no flag, URL or path."
        raise PawlError(f"`{package[:200]}` is not a plain {manager.name} package name.", fix)


def _with_manager(adding: Adding, root: Path, change: Change, run: Run, install: bool, scripts: bool) -> None:
    options = {"" if scripts else adding.no_scripts, "" if install and not adding.afterwards else adding.no_install}
    if not change.remove:
        options.add(adding.pins.get(usual_operator(adding.versions(root)), ""))
    by_section = defaultdict(list)
    for name in change.names:
        for section in adding.sections(root, name) or [adding.dev if change.dev else ""]:
            by_section[section].append(adding.to_remove(name) if change.remove else name)
    for section, names in by_section.items():
        command = adding.remove if change.remove else adding.add
        run(" ".join(filter(None, [command, *sorted(options), section, shlex.join(names)])))
    if install and adding.afterwards:
        run(adding.afterwards)
