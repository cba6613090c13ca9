"""Files that hold test configuration beside ordinary content. Only that part of them is protected."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from functools import partial
from typing import Any

from pawl.proof.reach import Reach

SHARED = re.compile(r"pyproject\.toml|package\.json|Cargo\.toml|setup\.cfg|tox\.ini|vite\.config\.\w+|.*\.rs")


def has_test_section(path: str) -> bool:
    return bool(SHARED.fullmatch(posixpath.basename(path)))


def tests_changed(path: str, before: str, after: str) -> bool:
    """Whether the settings of the test runner differ, or the tests themselves in a Rust source."""
    if path.endswith(".rs"):  # new ones may be added
        return not _rust_tests(_plain(before)) <= _rust_tests(_plain(after))
    return _differs(partial(_test_settings, posixpath.basename(path)), before, after)


def commands_changed(path: str, before: str, after: str, reach: Reach) -> bool:
    """Whether the scripts that the proof runs differ, or the settings of the other tools that it calls."""
    return _differs(partial(_commands, posixpath.basename(path), reach), before, after)


def _differs(section: Callable[[str], Any], before: str, after: str) -> bool:
    try:
        return bool(section(_plain(before)) != section(_plain(after)))
    except (ValueError, AttributeError):  # broken, perhaps between two edits; no test would run with it
        return False


def _test_settings(name: str, text: str) -> Any:
    if name == "pyproject.toml":
        document = tomllib.loads(text)
        plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
        return document.get("tool", {}).get("pytest"), plugins
    if name == "package.json":
        return [json.loads(text or "{}").get(key) for key in ("jest", "vitest", "mocha", "ava", "tap")]
    if name == "Cargo.toml":
        document = tomllib.loads(text)
        return document.get("test"), [document.get("lib", {}).get(key) for key in ("test", "harness")]
    if name.startswith("vite."):
        return list(map(_squeezed, _blocks(text, r"\btest\s*:")))
    return list(map(_squeezed, re.findall(r"^\[(?:tool:)?(?:pytest|testenv).*(?:\n(?!\[).*)*", text, re.MULTILINE)))


def _commands(name: str, reach: Reach, text: str) -> Any:
    keys = {key for tool in reach.tools for key in tool.keys} | reach.programs - {"pytest"}
    if name == "pyproject.toml":
        return {key: value for key, value in tomllib.loads(text).get("tool", {}).items() if key in keys}
    if name == "package.json":
        document = json.loads(text or "{}")
        scripts = {key: value for key, value in document.get("scripts", {}).items() if key in {"test", *reach.scripts}}
        own = [document.get(key) for tool in reach.tools if tool.node for key in (tool.program, *tool.keys)]
        return scripts, document.get("lint-staged"), own
    if name == "Cargo.toml" and "lints" in keys:
        document = tomllib.loads(text)
        return document.get("lints"), document.get("workspace", {}).get("lints")
    if name in ("setup.cfg", "tox.ini"):  # as in [flake8], [mypy-tests.*] and [tool:isort]
        sections = re.findall(r"^(\[(?:tool:)?(\w+).*(?:\n(?!\[).*)*)", text, re.MULTILINE)
        return [_squeezed(section) for section, key in sections if key in keys]
    return None


def _rust_tests(text: str) -> set[str]:
    """With all of their attributes: a `should_panic` above a test reverses its meaning."""
    return set(map(_squeezed, _blocks(text, r"(?:#\[.*\]\s*(?://.*\s*)*)*#\[(?:\w+::)?test\b")))


def _blocks(text: str, opening: str) -> list[str]:
    """From each match of `opening` to the brace that closes its block."""
    blocks = []
    for start in re.finditer(opening, text):
        depth, end = 0, len(text)
        for brace in re.finditer(r'"(?:\\.|[^"\\])*"|\'[{}]\'|[{}]', text[start.end() :]):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if brace[0] == "}" and depth <= 0:
                end = start.end() + brace.end()
                break
        blocks.append(text[start.start() : end])
    return blocks


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
