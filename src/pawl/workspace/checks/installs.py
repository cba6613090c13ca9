"""The lines of init.sh that install the checks' Python tools. Node's come with the project's packages."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.workspace.checks.files import mapping
from pawl.workspace.checks.steps import Step
from pawl.workspace.packages.reading import read_manifest
from pawl.workspace.packages.requirements import EXTRAS, GROUPS, PYPROJECT, canonical, sections

NEED = (
    "# need COMMAND PROGRAM...: install the checks' programs, unless .venv has them. The tests can do without.",
    "need() {",
    "  install=$1",
    "  shift",
    "  for program; do",
    '    [ -d .venv ] && [ ! -x ".venv/bin/$program" ] || continue',
    "    # A program that depends on this project must not replace it with a release.",
    "    .venv/bin/python -m pip list --editable --format=freeze >.venv/editable.txt 2>/dev/null || true",
    '    PIP_CONSTRAINT="${PIP_CONSTRAINT:-} .venv/editable.txt" sh -c "$install" >&2 ||',
    '      echo "$program is missing" >&2',
    "  done",
    "}",
)
PIP_INSTALL = ".venv/bin/python -m pip install -q"
WITH_VALUE = ("-r", "--requirement", "-c", "--constraint", "-e", "--group", "--python")  # flags of `pip install`
UV_SYNC = "uv sync -q --frozen --inexact --all-packages"
# For each manager: what installs packages by name, a group, and an extra.
COMMANDS = {
    "uv": ("uv pip install -q", f"{UV_SYNC} --group {{}}", f"{UV_SYNC} --extra {{}}"),
    "poetry": (PIP_INSTALL, "poetry install -qn --with {}", "poetry install -qn --extras {}"),
    "pip": (PIP_INSTALL, f'{PIP_INSTALL} "pip>=25.1" && {PIP_INSTALL} --group {{}}', f'{PIP_INSTALL} -e ".[{{}}]"'),
}


def tool_lines(folder: Path, manager: str, steps: Sequence[Step]) -> list[str]:
    """Each tool comes with the shortest list that has it, since that holds its version, plugins and type stubs.

    The project's own lists come before what its CI installs, and a tool that is in neither comes last, by name.
    """
    tools = [each.tool for step in steps for each in step.tool_steps if each.tool and each.tool.package]
    commands = COMMANDS.get(manager, COMMANDS["pip"])
    lists = sorted(_declared(folder, commands), key=lambda each: len(each[0]))
    lists += sorted(_installed_by(steps, commands[0]), key=lambda each: len(each[0]))
    lists += [([tool.package], f"{commands[0]} {tool.package}") for tool in tools]
    chosen: dict[str, str] = {}
    for packages, command in lists:
        for tool in [tool for tool in tools if tool.package in map(canonical, packages)]:
            chosen.setdefault(tool.program, command)
    by_command = groupby(chosen, key=chosen.__getitem__)
    return [*NEED, *(shlex.join(["need", command, *programs]) for command, programs in by_command)] if chosen else []


def _declared(folder: Path, commands: Sequence[str]) -> Iterator[tuple[list[str], str]]:
    by_name, by_group, by_extra = commands
    with suppress(PawlError):  # a broken manifest
        for section, packages in sections(folder).items():
            if not section.keys:
                yield packages, f"{by_name} -r {shlex.quote(section.file)}"
            elif form := {GROUPS: by_group, EXTRAS: by_extra}.get(section.keys[:-1]):
                yield packages, form.format(shlex.quote(section.keys[-1]))
    groups = mapping(read_manifest(folder / PYPROJECT), "tool", "poetry", "group") if "poetry" in by_group else {}
    for name in groups:
        yield list(mapping(groups, name, "dependencies")), by_group.format(shlex.quote(name))


def _installed_by(steps: Sequence[Step], by_name: str) -> Iterator[tuple[list[str], str]]:
    for words in [[word.strip("'\"") for word in step.words] for step in steps if "install" in step.words[1:3]]:
        named = [word for before, word in pairwise(words[words.index("install") :]) if before not in WITH_VALUE]
        if "pip" in words[0] or words[0] == "uv":
            packages = [word for word in named if canonical(word) not in ("", "pip")]
            yield packages, f"{by_name} {shlex.join(packages)}"
