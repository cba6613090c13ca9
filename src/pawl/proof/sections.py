"""Files that hold test configuration beside ordinary content. Only that part of them is protected."""

import json
import posixpath
import re
import tomllib
from typing import Any

from pawl.proof.reach import Reach

SHARED = re.compile(r"pyproject\.toml|package\.json|Cargo\.toml|setup\.cfg|tox\.ini|vite\.config\.\w+|.*\.rs")


def has_test_section(path: str) -> bool:
    return bool(SHARED.fullmatch(posixpath.basename(path)))


def section_changed(path: str, before: str, after: str, reach: Reach) -> bool:
    name, before, after = posixpath.basename(path), _plain(before), _plain(after)
    if name.endswith(".rs"):  # Rust keeps tests in the source. New ones may be added; the old must stand
        return not _rust_tests(before) <= _rust_tests(after)
    try:
        return bool(_section(name, before, reach) != _section(name, after, reach))
    except (ValueError, AttributeError):  # broken, perhaps between two edits; no test would run with it
        return False


def _section(name: str, text: str, reach: Reach) -> Any:
    if name == "pyproject.toml":
        document = tomllib.loads(text)
        tools = {key: value for key, value in document.get("tool", {}).items() if key in {"pytest", *reach.programs}}
        return tools, document.get("project", {}).get("entry-points", {}).get("pytest11")
    if name == "package.json":
        document = json.loads(text or "{}")
        scripts = {key: value for key, value in document.get("scripts", {}).items() if key in {"test", *reach.scripts}}
        return scripts, [document.get(key) for key in ("jest", "vitest", "mocha", "ava", "lint-staged")]
    if name == "Cargo.toml":
        document = tomllib.loads(text)
        return document.get("test"), [document.get("lib", {}).get(key) for key in ("test", "harness")]
    if name.startswith("vite."):
        return list(map(_squeezed, _blocks(text, r"\btest\s*:")))
    return list(map(_squeezed, re.findall(r"^\[(?:tool:)?(?:pytest|testenv).*(?:\n(?!\[).*)*", text, re.MULTILINE)))


def _rust_tests(text: str) -> set[str]:
    """With all of their attributes: a `should_panic` above a test turns it round."""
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
