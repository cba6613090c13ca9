"""The part of a new init.sh that installs dependencies."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from pawl.workspace.checks.installs import tool_lines
from pawl.workspace.checks.steps import Step
from pawl.workspace.packages.detection import projects
from pawl.workspace.packages.ecosystem import Ecosystem
from pawl.workspace.packages.ecosystems import ECOSYSTEMS


def install_lines(root: Path, checks: Sequence[Step] = ()) -> list[str]:
    """Each step tests for its files when it runs. A project with no manifest yet gets every manager's."""
    found = projects(root)
    manifests = [root / folder / name for folder in found for each in found[folder] for name in each.manifests]
    if not any(path.exists() for path in manifests) and not any(each.only_for_tests for each in found["."]):
        found = {".": [each.fit(each, root, False) for each in ECOSYSTEMS if not each.only_for_tests]}
    lines = []
    for folder, ecosystems in found.items():
        steps = _branches([ecosystem for ecosystem in ecosystems if ecosystem.install])
        if python := next((each for each in ecosystems if each.language == "python"), None):
            own = [step for step in checks if folder == "." or Path(step.folder).name == folder]
            steps += tool_lines(root / folder, python.name, own)
        lines += steps if folder == "." else ["(", *_indent([f"cd {shlex.quote('./' + folder)}", *steps]), ")"]
    return lines


def _branches(ecosystems: Sequence[Ecosystem]) -> list[str]:
    lines = []
    for _, rivals in groupby(ecosystems, key=lambda ecosystem: ecosystem.language):
        for index, each in enumerate(rivals):
            lines += [
                f"{'elif' if index else 'if'} has {' '.join(each.markers)}; then",
                *_indent(each.install),
            ]
        lines.append("fi")
    return lines


def _indent(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
