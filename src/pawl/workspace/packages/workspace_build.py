"""The build of a Node workspace whose packages import each other's output, such as dist/."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.ecosystems.node import node_versions
from pawl.workspace.packages.reading import read_manifest

BUILT = re.compile(r"\b(dist|lib|build|out)/")


def workspace_builds(folder: Path, manager: Ecosystem, changed: Sequence[Path] | None = None) -> list[str]:
    """A command for each package that another one needs, dependencies first. Apps, which none needs, are not built.

    If all the `changed` files lie in packages, only those are built, and the packages that need them.
    """
    top = (folder / manager.workspace).resolve()
    members = manager.members(top) if manager.language == "node" else set()
    packages = {member: read_manifest(member / "package.json") for member in sorted({top, *members})}
    by_name = {str(package.get("name")): member for member, package in packages.items()}
    needs = {
        member: [by_name[name] for name in node_versions(package) if by_name.get(name, member) != member]
        for member, package in packages.items()
    }
    order = list(needs)
    with suppress(CycleError):
        order = list(TopologicalSorter(needs).static_order())
    needed = {member for listed in needs.values() for member in listed}
    stale = {next((up for up in path.parents if up in packages), top) for path in changed or ()}
    while more := {member for member in needed if stale & set(needs[member])} - stale:
        stale |= more
    if changed is not None and top not in stale:
        needed &= stale
    built = [member for member in order if member in needed and _is_built(packages[member])]
    return [f"cd {shlex.quote('./' + os.path.relpath(each, folder))} && {manager.name} run build" for each in built]


def _is_built(package: dict[str, object]) -> bool:
    scripts, entry_points = package.get("scripts"), [package.get(key) for key in ("main", "module", "exports")]
    return isinstance(scripts, dict) and "build" in scripts and bool(BUILT.search(str(entry_points)))
