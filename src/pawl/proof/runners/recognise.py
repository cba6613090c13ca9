"""Telling which test runners a command starts, through make targets, package scripts and shell scripts."""

import fnmatch
import json
import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.core.text import read_text
from pawl.proof.runners import (
    ava,
    bun,
    cargo,
    ctest,
    go,
    gradle,
    jest,
    maven,
    mocha,
    node,
    playwright,
    pytest,
    ruby,
    tap,
    tape,
    unittest,
    vitest,
)
from pawl.workspace.packages.frameworks import has_playwright
from pawl.workspace.shell import Shell
from pawl.workspace.shell_syntax import shell_commands

RUNNERS = (
    *(pytest, unittest, node, vitest, jest, mocha, ava, tap, tape, bun, playwright),
    *(go, cargo, maven, gradle, ctest, ruby),
)
UNREAD = re.compile(  # runners that have no adapter
    r"(?:^(?:\w+=\S* )*|(?:npx|exec|run|yarn|pnpm|-m) )(?:\S*/)?"
    r"(bats|behave|jasmine|karma|nox|phpunit|tox|uvu|cypress run|cargo nextest"
    r"|(?:deno|dotnet|mix|ng) test)(?: |$)"
)
SCRIPT_RUNNERS = {"npm-run-all", "run-s", "run-p", "concurrently"}
PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
EVERY_PACKAGE = re.compile(r"-r|-F|-w|-ws|--recursive|--filter(=.*)?|--workspaces?(=.*)?|workspaces?")
OTHER_FOLDER = {"-C", "--dir", "--prefix", "--cwd"}
NOT_A_RUN = re.compile(r"(echo|printf|rm|mkdir)\b|.*\b(pip3?|uv|npm|pnpm|yarn|bun|poetry|gem) (install|add)\b")
MAX_DEPTH = 5
MAX_SCRIPT = 1_000_000  # bytes


class Command(NamedTuple):
    root: Path
    folder: str
    line: str
    recipe: str
    runners: list[ModuleType]  # none for a command that writes JUnit XML
    unread: list[str]  # the other runners that it starts


def recognise(shell: Shell, root: Path, folder: str, line: str) -> Command:
    steps = list(dict.fromkeys(_steps(shell, root / folder, line, MAX_DEPTH)))
    recipe = "\n".join(steps)
    if "{junit}" in line or "PAWL_JUNIT" in recipe:
        return Command(root, folder, line, recipe, [], [])
    runners = [runner for runner in RUNNERS if any(re.search(runner.STARTED_BY, step) for step in steps)]
    runners = [runner for runner in runners if getattr(runner, "applies", bool)(root / folder)]
    unread = sorted({found[1] for step in steps if (found := UNREAD.search(step))})
    if not runners and not unread and line.partition(" ")[0] in {*PACKAGE_MANAGERS, "npx"}:
        runners = _behind_a_wrapper(root / folder)
    # `npm test` stands for a project's tests, but by custom it leaves out those that need a browser.
    stands_for_all = line.strip() in ("npm test", "pnpm test", "yarn test")
    if stands_for_all and runners and playwright not in runners and has_playwright(root / folder):
        line = f"{line.strip()} && playwright test"
        runners.append(playwright)
    return Command(root, folder, line, recipe, runners, unread)


def _behind_a_wrapper(folder: Path) -> list[ModuleType]:
    """A program such as ts-scripts may start a runner that is installed. A probe is idle until its runner starts."""
    probed = {"vitest": vitest, "jest": jest, "mocha": mocha}
    return [runner for name, runner in probed.items() if (folder / "node_modules/.bin" / name).exists()]


def _steps(shell: Shell, folder: Path, script: str, depth: int) -> Iterator[str]:
    """Each simple command in `script`, followed by those that it stands for."""
    for words, assignments, redirects, _ in shell_commands(script):
        if NOT_A_RUN.match(" ".join(words)):
            continue
        yield " ".join([*assignments, *words, *(part for redirect in redirects for part in redirect)])
        if words[:1] == ["cd"] and words[1:]:
            folder = folder / words[1]
        elif depth:
            for place, inner in _inside(shell, folder, words):
                yield from _steps(shell, place, inner, depth - 1)


def _inside(shell: Shell, folder: Path, words: list[str]) -> Iterator[tuple[Path, str]]:
    """The scripts that a wrapper runs, each with its directory."""
    for index, word in enumerate(words):
        rest = words[index + 1 :]
        if os.path.basename(word) in ("make", "gmake"):
            dry_run = f"cd {shlex.quote(str(folder))} && {shlex.join([word, '-n', *rest])}"
            yield folder, shell.run(dry_run, 60).output
        elif word in PACKAGE_MANAGERS and [word, *rest[:1]] != ["bun", "test"]:  # that is its own runner
            yield from _package_scripts(folder, rest)
        elif word in SCRIPT_RUNNERS:
            yield from _package_scripts(folder, [part for each in rest for part in each.removeprefix("npm:").split()])
            yield from ((folder, each) for each in rest if " " in each)
        elif word.endswith(".sh") or ("/" in word and index == 0):
            text = _text(folder / word)
            if word.endswith(".sh") or re.match(r"#!.*sh\b", text):
                yield folder, text


def _package_scripts(folder: Path, words: list[str]) -> Iterator[tuple[Path, str]]:
    folder = next((folder / value for flag, value in pairwise(words) if flag in OTHER_FOLDER), folder)
    names = ["test" if word == "t" else word for word in words]
    patterns = [when + name for name in names for when in ("pre", "", "post")]
    for package in _packages(folder) if any(map(EVERY_PACKAGE.fullmatch, words)) else [folder]:
        try:
            scripts = json.loads(_text(package / "package.json"))["scripts"]
            yield from ((package, str(scripts[name])) for each in patterns for name in fnmatch.filter(scripts, each))
        except (ValueError, KeyError, TypeError):
            continue  # the package manager will say what is wrong with it


def _packages(top: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(top):
        inner[:] = sorted(name for name in inner if name != "node_modules" and not name.startswith("."))
        if "package.json" in files and Path(folder) != top:
            yield Path(folder)


def _text(path: Path) -> str:
    try:
        return read_text(path, MAX_SCRIPT)
    except PawlError:
        return ""
