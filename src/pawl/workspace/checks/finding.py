"""Finding a project's own checks: in its CI, then pre-commit, then its usual targets, then its toolchain."""

import posixpath
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from pawl.core.settings import Settings
from pawl.workspace.checks.files import Files
from pawl.workspace.checks.steps import Step, steps_of
from pawl.workspace.checks.targets import targets_of
from pawl.workspace.checks.tools import PRE_COMMIT_CONFIG, Tool, hooked_tools, is_a, table
from pawl.workspace.checks.workflows import Script, ci_scripts
from pawl.workspace.git import Repo
from pawl.workspace.packages.ecosystems import ECOSYSTEMS

NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", ".flake8", ".pylintrc")


class Found(NamedTuple):
    checks: list[str]  # commands, for the kit's folder
    formatters: list[str]
    left_out: list[str]  # what the CI also runs, and may judge by
    steps: list[Step]  # the checks, and the commands around them


def with_found(settings: Settings, repo: Repo, commit: str) -> Settings:
    """`check` and `format` as `commit` has them, where agent.yaml leaves them open."""
    if not (unset := [key for key in ("check", "format") if settings[key] is None]):
        return settings
    found = find(Files.at(repo, commit))
    values = {"check": found.checks, "format": found.formatters}
    return Settings(settings.values | {key: values[key] for key in unset}, settings.sandbox)


def find(files: Files) -> Found:
    """A later source adds only programs that no earlier one runs."""
    in_ci = [step for script in ci_scripts(files) for step in steps_of(files, script) if _concerns(files, step)]
    hooks = files.text(".", PRE_COMMIT_CONFIG)
    steps, hooked = list(in_ci), {tool.family for tool in hooked_tools(hooks)}
    for script in _other_scripts(files):
        seen = hooked | _programs(steps)
        steps += [step for step in steps_of(files, script) if seen.isdisjoint(_programs([step]))]
    steps = [step for step in steps if step.words[0] != "pre-commit"]  # however it is called, it is run as below
    checks = [_command(files, step) for step in steps if step.is_check]
    fixing = [each for step in steps for each in step.tool_steps if each.tool and each.tool.fix]
    formatters = [_command(files, step, fix=True) for step in fixing]
    if hooks:
        steps += steps_of(files, Script("pre-commit run", files.home))  # so that it is installed
        checks.append("pre-commit run --all-files")
        formatters.append("pre-commit run --files")
    others = [_name(step) for step in in_ci if not step.is_check and _may_judge(step.line)]
    return Found(_unique(checks), _unique(formatters), _unique(others), steps)


def _other_scripts(files: Files) -> Iterator[Script]:
    managers = [name for lock, name in NODE_LOCKS.items() if files.has(files.home, lock) or files.has(".", lock)]
    for name in table()["targets"]:
        for call in ("make", "just", f"{next(iter(managers), 'npm')} run", "tox -e", "nox -s"):
            if targets_of(files, files.home, [*call.split(), name]):
                yield Script(f"{call} {name}", files.home)
    for ecosystem in [each for each in ECOSYSTEMS if files.has(files.home, *each.markers)]:
        yield from (Script(command, files.home) for command in ecosystem.checks)


def _concerns(files: Files, step: Step) -> bool:
    """Whether it runs in the kit's folder, above it or below it. Beside it is another package."""
    way = posixpath.relpath(step.folder, files.home).split("/")
    return ".." not in way or (set(way) == {".."} and not step.folder.startswith(("..", "/")))


def _may_judge(line: str) -> bool:
    return "fail-under" in line or not (is_a("never", line) or is_a("plumbing", line) or "UNKNOWN" in line.split()[0])


def _name(step: Step) -> str:
    """The command, up to the first word whose value only the CI knows."""
    return " ".join(takewhile(lambda word: "$" not in word, step.words[:6]))


def _programs(steps: list[Step]) -> set[str]:
    return {each.tool.family for step in steps for each in step.tool_steps if each.tool}


def _command(files: Files, step: Step, fix: bool = False) -> str:
    variables = [(name, step.variables.get(name, "$")) for name in table()["variables"]]
    line = "".join(f"{name}={shlex.quote(value)} " for name, value in variables if "$" not in value)
    if tool := step.tool:
        rest = [word for word in step.words[len(tool.name.split()) :] if word not in (*table()["modes"], *tool.modes)]
        if tool.venv_flag and not any(".venv" in files.text(step.folder, name) for name in PYTHON_SETTINGS):
            rest.insert(0, tool.venv_flag)
        line += _launcher(files, step.folder, tool) + " ".join([tool.fix if fix else tool.check or tool.name, *rest])
        line = f"! {line} | grep ." if tool.only_lists and not fix else line.removesuffix(" --")
    else:
        line += step.line
    folder = posixpath.relpath(step.folder, files.home)
    return line if folder == "." else f"cd {shlex.quote(folder)} && {line}"


def _launcher(files: Files, folder: str, tool: Tool) -> str:
    """Only the programs of the kit's folder, and of those above it, are on PATH."""
    is_below = not posixpath.relpath(folder, files.home).startswith(".")
    if tool.node:
        return "yarn " if files.has(".", ".yarnrc.yml") else "npx --no -- " if is_below else ""
    has_own = is_below and files.has(folder, *PYTHON_MANIFESTS) and not files.has(files.home, *PYTHON_MANIFESTS)
    return ".venv/bin/" if tool.package and has_own else ""


def _unique(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, lines)))
