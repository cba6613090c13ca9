"""Telling a project's ecosystems and its test command from its files."""

import os
from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.ecosystems import ECOSYSTEMS, PLAINEST
from pawl.workspace.packages.frameworks import PLAYWRIGHT, has_playwright
from pawl.workspace.places import up_to_top

NOT_PROJECTS = ("doc", "docs", "example", "examples", "node_modules", "third_party", "vendor", "venv", "website")


def detect(folder: Path, is_nested: bool = False) -> list[Ecosystem]:
    """One for each language in `folder`, those that have a manifest first."""
    names = set(os.listdir(folder))
    found: dict[str, Ecosystem] = {}
    for each in ECOSYSTEMS:
        if names.intersection(each.markers):
            found.setdefault(each.language, _of_workspace(folder, each) if each is PLAINEST[each.language] else each)
        elif any(path for pattern in each.sources for path in folder.glob(pattern)):
            found.setdefault(each.language, each)
    fitted = [_installing_above(each.fit(each, folder, is_nested)) for each in found.values()]
    fitted.sort(key=lambda each: (each.name == "make", not is_declared(each, folder)))
    tester = next((each for each in fitted if each.test), None)
    return [each for each in fitted if each is tester or not each.only_for_tests]


def _of_workspace(folder: Path, own: Ecosystem) -> Ecosystem:
    """The manager of a workspace that has `folder` as a package, or else its `own`."""
    rivals = [each for each in ECOSYSTEMS if each.language == own.language]
    for above in up_to_top(folder)[1:]:
        manager = next((each for each in rivals if is_declared(each, above)), None)
        if manager and folder in manager.members(above):
            return manager._replace(workspace=os.path.relpath(above, folder))
    return own


def _installing_above(manager: Ecosystem) -> Ecosystem:
    if (up := manager.workspace) == ".":
        return manager
    install = ("(", *(f"  {line}" for line in (f"cd {up}", *manager.install)), ")")
    return manager._replace(install=install, markers=tuple(f"{up}/{name}" for name in manager.markers))


def projects(root: Path) -> dict[str, list[Ecosystem]]:
    """The root, and each folder in it that has tests and a manifest in a language for which the root has none."""
    found = {".": detect(root)}
    covered = {each.language for each in found["."] if is_declared(each, root)} | {"make"}
    for folder in sorted(root.iterdir()):
        if folder.name.startswith(".") or folder.name in NOT_PROJECTS or not os.access(folder, os.R_OK | os.X_OK):
            continue
        if folder.is_dir() and not folder.is_symlink() and not (folder / ".git").exists():
            own = [each for each in detect(folder, True) if each.language not in covered and is_declared(each, folder)]
            if any(each.test for each in own):
                found[folder.name] = own
    return found


def detect_test(root: Path) -> str | dict[str, str] | None:
    """The test command, or one for each directory that has its own."""
    commands, found = {}, projects(root)
    for folder, ecosystems in found.items():
        if (first := next((each for each in ecosystems if each.test), None)) and not first.member_tests:
            commands[folder] = str(first.test)
        for each in ecosystems:
            commands |= {os.path.normpath(f"{folder}/{name}"): test for name, test in each.member_tests.items()}
    if commands.get(".") == "make test" and len(commands) > 1:
        del commands["."]
    has_script = any(each.language == "node" and each.test for each in found["."])
    if has_playwright(root) and "." not in commands:
        commands["."] = PLAYWRIGHT
    elif has_playwright(root) and not (has_script or commands["."] == "make test"):
        commands["."] = f"({commands['.']}); {PLAYWRIGHT}"  # a back end in another language
    return commands["."] if list(commands) == ["."] else commands or None


def is_declared(ecosystem: Ecosystem, folder: Path) -> bool:
    return any((folder / name).exists() for name in ecosystem.markers)
