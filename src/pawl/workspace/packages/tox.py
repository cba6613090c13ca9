"""What tox would install and run for the tests. Pawl does that in .venv, as tox needs a network for each run."""

import configparser
import re
from pathlib import Path
from typing import Any, NamedTuple

from pawl.workspace import globs
from pawl.workspace.packages.reading import read_manifest, text_of

CONDITION = re.compile(r"([\w.!{},\s-]+):\s+(.*)")  # as in `py{312,313}-dj60: Django>=6`


class Environment(NamedTuple):
    deps: list[str]
    extras: list[str]
    dependency_groups: list[str]
    commands: list[str]
    setenv: list[str]  # as NAME=VALUE


def test_environment(folder: Path) -> Environment:
    """The first in tox's list that names a Python. It is empty for a project without tox."""
    in_pyproject = read_manifest(folder / "pyproject.toml").get("tool", {}).get("tox", {})
    config = read_manifest(folder / "tox.toml") or in_pyproject
    if base := config.get("env_run_base"):
        return _from_toml(base)
    ini = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        ini.read_string(text_of(folder / "tox.ini") or str(config.get("legacy_tox_ini", "")))
    except configparser.Error:
        ini.clear()
    names = _names(ini.get("tox", "envlist", fallback="") or ini.get("tox", "env_list", fallback=""))
    factors = set(next((name for name in names if re.search(r"(^|-)(py)?\d", name)), "py").split("-"))

    def kept(text: str) -> list[str]:
        return list(filter(None, (_for_factors(line.strip(), factors) for line in text.splitlines())))

    def lines(*keys: str) -> list[str]:
        text = "\n".join(kept("\n".join(ini.get("testenv", key, fallback="") for key in keys).replace("\\\n", " ")))
        text = re.sub(r"\{\[(.+?)\](\w+)\}", lambda found: ini.get(found[1], found[2], fallback=""), text)
        text = re.sub(r"\{posargs:?(.*?)\}", r"\1", re.sub(r"\{(toxinidir|tox_root)\}", ".", text))
        return kept(text)

    return Environment(
        lines("deps"),
        _names(",".join(lines("extras"))),
        _names(",".join(lines("dependency_groups"))),
        lines("commands"),
        [re.sub(r"\s*=\s*", "=", line, count=1) for line in lines("setenv", "set_env")],
    )


def _from_toml(base: dict[str, Any]) -> Environment:
    def texts(values: Any) -> list[str]:
        """The other values are tables that stand for substitutions."""
        return [each for each in values if isinstance(each, str)] if isinstance(values, list) else []

    variables = base["set_env"] if isinstance(base.get("set_env"), dict) else {}
    return Environment(
        texts(base.get("deps")),
        texts(base.get("extras")),
        texts(base.get("dependency_groups")),
        [" ".join(texts(words)) for words in base.get("commands", ())],
        [f"{name}={value}" for name, value in variables.items() if isinstance(value, str)],
    )


def _names(text: str) -> list[str]:
    """From a list such as `py{312, 313}-dj60, docs`."""
    items = re.findall(r"(?:[^,\n{]|\{[^}]*\})+", text.replace(" ", ""))
    return [re.sub(r"[{}]", "", name) for item in items for name in globs.expand(item)]


def _for_factors(line: str, factors: set[str]) -> str:
    """The line without its condition, or nothing if that does not hold."""
    if not (found := CONDITION.fullmatch(line)):
        return line
    choices = [name.split("-") for name in _names(found[1])]
    holds = any(all((each.lstrip("!") in factors) != each.startswith("!") for each in choice) for choice in choices)
    return found[2] if holds else ""
