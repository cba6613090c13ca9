"""Following a script through its wrappers and targets, down to the programs that it starts."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pawl.workspace.checks.files import Files, join
from pawl.workspace.checks.targets import NODE_MANAGERS, Target, targets_of
from pawl.workspace.checks.tools import Tool, is_a, table, tools
from pawl.workspace.checks.workflows import Script
from pawl.workspace.shell_syntax import written_commands

# What only starts the next word, in an environment that Pawl's commands have anyway.
WRAPPER = re.compile(
    r"(uv|poetry|pdm|pipenv|pipx) run|uv tool run|(npm|pnpm|yarn|bundle) exec|python[\d.]* -I?m"
    r"|uvx|npx|bunx|cross-env|env|export|time"
)
WITH_VALUE = re.compile(r"--(with|from|group|only-group|extra|python|package|spec)|-p")  # a wrapper's flags
ASSIGNMENT = re.compile(r"(\w+)=(?!=)(.*)", re.DOTALL)
MAX_DEPTH = 6


class Step(NamedTuple):
    folder: str
    words: list[str]  # as written, less any wrapper
    variables: Mapping[str, str] = {}
    tool: Tool | None = None
    inner: Sequence["Step"] = ()  # of a target that is run whole

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def is_check(self) -> bool:
        return bool(self.tool or self.inner)

    @property
    def tool_steps(self) -> list["Step"]:
        return [self] if self.tool else [step for each in self.inner for step in each.tool_steps]


def steps_of(files: Files, script: Script, depth: int = MAX_DEPTH) -> Iterator[Step]:
    folders, variables = [script.folder], dict(script.variables)
    for written in written_commands(script.text):
        own, words = _unwrapped([part for word in written for part in _expanded(word, variables)])
        if not words:
            variables |= own
        elif words == ["("]:
            folders.append(folders[-1])
        elif words == [")"]:
            folders.pop()
        elif words[0] == "cd":
            folders[-1] = join(folders[-1], words[-1].strip("'\""))
        elif depth and (targets := targets_of(files, folders[-1], [word.strip("'\"") for word in words])):
            yield from (step for each in targets for step in _target_steps(files, each, variables | own, depth - 1))
        elif not is_a("inert", " ".join(words)):
            yield from _program_steps(Step(folders[-1], words, variables | own))


def _target_steps(files: Files, target: Target, variables: Mapping[str, str], depth: int) -> list[Step]:
    """Its tools one by one where it has nothing else, since one that fails already would hide the rest."""
    inner = list(steps_of(files, Script(target.script, target.folder, variables), depth))
    if is_a("never", target.name):  # whatever its commands are called
        inner.append(Step(target.folder, [target.name]))
    others = [step.line for step in inner if not step.is_check]
    if any(step.words[0] == "pre-commit" for step in inner):  # it needs a sandbox of its own
        return inner
    if target.call and is_a("checking_name", target.name) and others and not any(is_a("never", x) for x in others):
        return [Step(target.folder, target.call.split(), variables, inner=inner)]
    return inner


def _program_steps(step: Step) -> Iterator[Step]:
    """`yarn eslint` starts a program where there is no such script, and `uvx ruff@0.9` also says what to install."""
    words = step.words[1:] if step.words[0] in NODE_MANAGERS[1:] and step.words[1:] else step.words
    program, _, version = _program(words[0]).replace("prek", "pre-commit").replace("==", "@").partition("@")
    words = [program, *words[1:]]
    tool = next((each for each in tools() if f"{' '.join(words)} ".startswith(f"{each.name} ")), None)
    if not tool or (re.search(r"[$`]", " ".join([*words, step.folder])) and program != "pre-commit"):
        yield step
    elif set(words).isdisjoint(table()["idle"]):
        if tool.package and version[:1].isdigit():
            yield Step(step.folder, ["pip", "install", f"{tool.package}=={version}"])
        yield step._replace(words=words, tool=tool)


def _program(word: str) -> str:
    return posixpath.basename(word.strip("'\""))


def _expanded(word: str, variables: Mapping[str, str]) -> list[str]:
    text = re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda found: variables.get(found[1] or found[2], found[0]), word)
    return [text] if text == word or '"' in word or ASSIGNMENT.match(word) else text.split()


def _unwrapped(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that a command sets, and its words from the real program on."""
    variables, in_wrapper = {}, False
    while words:
        heads = [n for n in (1, 2, 3) if WRAPPER.fullmatch(" ".join([_program(words[0]), *words[1:n]]))]
        if assignment := ASSIGNMENT.fullmatch(words[0]):
            variables[assignment[1]], words = assignment[2].strip("'\""), words[1:]
        elif heads:
            words, in_wrapper = words[heads[0] :], True
        elif in_wrapper and words[0].startswith("-"):
            words = words[2 if WITH_VALUE.fullmatch(words[0]) else 1 :]
        else:
            break
    return variables, words
