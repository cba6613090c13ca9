"""The part of a new init.sh that installs dependencies."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from pawl.workspace.packages.detection import fit, projects
from pawl.workspace.packages.managers import MANAGERS, Tooling


def install_lines(root: Path) -> list[str]:
    """Each step tests for its files when it runs. A project with no manifest yet gets every manager's."""
    found = projects(root)
    manifests = [root / folder / name for folder in found for each in found[folder] for name in each.manifests]
    if not any(path.exists() for path in manifests):
        found = {".": [fit(tooling, root) for tooling in MANAGERS]}
    lines = []
    for folder, toolings in found.items():
        steps = _branches([tooling for tooling in toolings if tooling.install])
        lines += steps if folder == "." else ["(", *_indent([f"cd {shlex.quote('./' + folder)}", *steps]), ")"]
    return lines


def _branches(toolings: Sequence[Tooling]) -> list[str]:
    lines = []
    for _, rivals in groupby(toolings, key=lambda tooling: tooling.language):
        for index, tooling in enumerate(rivals):
            lines += [f"{'elif' if index else 'if'} has {' '.join(tooling.markers)}; then", *_indent(tooling.install)]
        lines.append("fi")
    return lines


def _indent(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
