"""What a call of make, just, tox, nox, a package script or a shell script stands for. Nothing is run to find out."""

import ast
import configparser
import fnmatch
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from pawl.workspace.checks.files import Files, join, listed, mapping
from pawl.workspace.packages.ecosystems.make import MAKEFILES

JUSTFILES = ("justfile", "Justfile", ".justfile")
NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
EVERY_PACKAGE = re.compile(r"-r|-F|-ws|--recursive|--filter(=.*)?|--workspaces?(=.*)?|workspaces?")


class Target(NamedTuple):
    name: str
    folder: str
    script: str
    call: str = ""  # runs it alone, in its folder. Empty for tox and nox, which would have to install first


def targets_of(files: Files, folder: str, words: list[str]) -> list[Target]:
    """Empty if the command calls none."""
    if words[0] in READERS:
        return list(READERS[words[0]](files, folder, words))
    name = words[1] if words[0] in ("sh", "bash") and words[1:] else words[0]
    text = files.text(folder, name)
    is_script = text and (name.endswith(".sh") or re.match(r"#!.*\b(ba|da)?sh\b", text))
    return [Target(posixpath.basename(name), folder, text, shlex.join(words))] if is_script else []


def _make(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    folder = join(folder, dict(pairwise(words)).get("-C", "."))
    text = re.sub(r"\\\n\s*", " ", files.text(folder, *MAKEFILES))
    variables = {"MAKE": "make", **dict(re.findall(r"(?m)^(?:export +)?(\w+) *[:?]?= *([^#\n]*)", text))}
    rules = re.findall(r"(?m)^([^\s:=#][^:=\n]*):(?!=)([^#\n]*).*((?:\n(?:\t.*|#.*|$))*)", text)
    for name in words[1:]:
        if own := [(needs.split(), recipe) for names, needs, recipe in rules if name in names.split()]:
            called = [need for needs, _ in own for need in needs if any(need in rule[0].split() for rule in rules)]
            lines = [line for _, recipe in own for line in re.findall(r"(?m)^\t[@+]*(?![-@#]|\$\(info)(.+)", recipe)]
            script = "\n".join([*(f"make {need}" for need in called), *(f"( {line}\n)" for line in lines)])
            for _ in range(3):  # one variable may hold another
                script = re.sub(r"(?<!\$)\$[({](\w+)[)}]", lambda found: variables.get(found[1], "$UNKNOWN"), script)
            yield Target(name, folder, script.replace("$(shell ", "$(").replace("$$", "$"), f"make {name}")


def _just(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    text = files.text(folder, *JUSTFILES)
    variables = dict(re.findall(r"""(?m)^(?:export +)?([\w-]+) *:= *["'](.*)["']$""", text))
    for name, parameters, needs, body in re.findall(r"(?m)^@?([\w-]+)([^:\n]*):(?!=)(.*)((?:\n(?:[ \t].*|$))*)", text):
        if name in (words[1:2] if parameters.strip() else words[1:]):
            for index, parameter in enumerate(parameters.split()):
                key, _, default = parameter.lstrip("*+$").partition("=")
                given = words[2 + index : None if parameter[0] in "*+" else 3 + index]
                variables[key] = " ".join(given) or default.strip("'\"")
            script = "".join(f"just {need}\n" for need in needs.partition("#")[0].split())
            script += re.sub(r"(?m)^[ \t]+@?(-\w.*)?", "", body.replace("\\\n", " "))
            script = re.sub(r"\{\{ *(.*?) *\}\}", lambda found: variables.get(found[1], "$UNKNOWN"), script)
            yield Target(name, folder, script, shlex.join(words) if parameters.strip() else f"just {name}")


def _package_script(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    options = dict(pairwise(words))
    place = next((options[flag] for flag in ("-C", "--dir", "--prefix", "--cwd") if flag in options), "")
    scripts = mapping(files.data(join(folder, place), "package.json"), "scripts")
    names = [word for word in words[1:] if word not in ("run", "run-script", place) and not word.startswith("-")]
    if names and any(map(EVERY_PACKAGE.fullmatch, words)):
        yield Target(names[-1], folder, shlex.join(["packages:", names[-1]]), shlex.join(words))
    elif names and (name := names[0]) in scripts:
        extra = _passed_on(words[0], words[words.index(name) + 1 :])
        script = f"{scripts.get('pre' + name, '')}\n{scripts[name]} {shlex.join(extra)}"
        yield Target(name, join(folder, place), script, f"{words[0]} run {name}")


def _passed_on(manager: str, words: list[str]) -> list[str]:
    """The words after a script's name that reach the script. npm takes every flag before `--` as its own."""
    own = list(takewhile(lambda word: word != "--", words))
    flags = "-" if manager == "npm" else ("--if-present", "--silent")
    return [*(word for word in own if not word.startswith(flags)), *words[len(own) + 1 :]]


def _several_scripts(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    scripts = mapping(files.data(folder, "package.json"), "scripts")
    for name in [name for word in words[1:] for name in fnmatch.filter(scripts, word.removeprefix("npm:"))]:
        yield Target(name, folder, str(scripts[name]), f"npm run {name}")


def _tox(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    config = files.data(folder, "tox.toml") or mapping(files.data(folder, "pyproject.toml"), "tool", "tox")
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        ini.read_string(files.text(folder, "tox.ini") or str(config.get("legacy_tox_ini", "")))
    usual = [*listed(config.get("env_list")), *(ini.get("tox", key, fallback="") for key in ("envlist", "env_list"))]
    for name in re.findall(r"[\w.-]+", dict(pairwise(words)).get("-e") or " ".join(map(str, usual))):
        if own := mapping(config, "env", name):
            deps, commands = listed(own.get("deps")), [_tox_command(each) for each in listed(own.get("commands"))]
        else:
            deps, commands = (_tox_lines(ini, name, key) for key in ("deps", "commands"))
        needs = [part for each in map(str, deps) for part in (each.split() if each.startswith("-") else [each])]
        script = "\n".join([shlex.join(["pip", "install", *needs]), *commands])
        script = re.sub(r"\{(toxinidir|tox_root)\}", ".", re.sub(r"\{posargs:?(.*?)\}", r"\1", script))
        if commands:
            yield Target(name, folder, re.sub(r"\{.*?\}", "$UNKNOWN", re.sub(r"\{env_?python\}", "python", script)))


def _tox_command(words: Any) -> str:
    """A table among the words stands for the user's own arguments, and has a default."""
    parts = [listed(word.get("default")) if isinstance(word, dict) else [word] for word in listed(words)]
    return shlex.join(str(word) for part in parts for word in part)


def _tox_lines(ini: configparser.ConfigParser, name: str, key: str) -> list[str]:
    """A line that starts as in `lint: flake8` holds only for that environment, and one with `-` may fail."""
    text = ini.get(f"testenv:{name}", key, fallback=ini.get("testenv", key, fallback=""))
    lines = re.findall(r"(?m)^(?:([\w,!{}-]+): +)?(?!- )(.+)", text.replace("\\\n", " "))
    return [line for condition, line in lines if not condition or name in condition.split(",")]


def _nox(files: Files, folder: str, words: list[str]) -> Iterator[Target]:
    with suppress(SyntaxError):
        for session in ast.parse(files.text(folder, "noxfile.py")).body:
            if isinstance(session, ast.FunctionDef) and (session.name in words or not words[1:]):
                calls = [node for node in ast.walk(session) if isinstance(node, ast.Call)]
                yield Target(session.name, folder, "\n".join(map(_nox_command, calls)))


def _nox_command(call: ast.Call) -> str:
    start = {"session.run": "", "session.install": "pip install "}.get(ast.unparse(call.func))
    given = [each for each in call.args if "posargs" not in ast.unparse(each)]
    words = [shlex.quote(str(each.value)) if isinstance(each, ast.Constant) else "$UNKNOWN" for each in given]
    return "" if start is None else start + " ".join(words)


READERS: dict[str, Callable[[Files, str, list[str]], Iterator[Target]]] = {
    "make": _make,
    "just": _just,
    "tox": _tox,
    "nox": _nox,
    **dict.fromkeys(NODE_MANAGERS, _package_script),
    **dict.fromkeys(("run-s", "run-p", "npm-run-all", "concurrently"), _several_scripts),
}
