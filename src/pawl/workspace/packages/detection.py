"""Telling a project's package managers and its test command from its files."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pawl.core.text import read_text
from pawl.workspace import globs
from pawl.workspace.packages.frameworks import PLAYWRIGHT, django_test, has_playwright
from pawl.workspace.packages.managers import DEVELOPMENT, MANAGERS, PIP, Tooling
from pawl.workspace.places import up_to_top

LIMIT = 50_000_000  # bytes; lock files grow large
PYTHON_FILES = ("*.py", "test*/**/test*.py", "src/*.py", "*/__init__.py", "src/*/__init__.py")
NOT_PROJECTS = ("doc", "docs", "example", "examples", "node_modules", "third_party", "vendor", "venv", "website")


def detect(root: Path) -> list[Tooling]:
    """One for each language in `root`, those that have a manifest first."""
    names = set(os.listdir(root))
    found: dict[str, Tooling] = {}
    for tooling in MANAGERS:
        if names.intersection(tooling.markers):
            found.setdefault(tooling.language, tooling)
    for plain in [each for each in found.values() if each.name in ("pip", "npm")]:
        found[plain.language] = _of_workspace(root, plain.language) or plain
    if "python" not in found and any(path for pattern in PYTHON_FILES for path in root.glob(pattern)):
        found["python"] = next(tooling for tooling in MANAGERS if tooling.name == "pip")
    fitted = [fit(tooling, root) for tooling in found.values()]
    return sorted(fitted, key=lambda each: (each.name == "make", not is_declared(each, root)))


def _of_workspace(root: Path, language: str) -> Tooling | None:
    """The manager of the uv or Node workspace that has `root` as a package, made to install from there."""
    for folder in up_to_top(root)[1:]:
        present = [each for each in MANAGERS if each.language == language and is_declared(each, folder)]
        if present and root in _packages(folder, language):
            up, tooling = os.path.relpath(folder, root), present[0]
            install = ("(", *(f"  {line}" for line in (f"cd {up}", *tooling.install)), ")")
            return tooling._replace(install=install, markers=tuple(f"{up}/{n}" for n in tooling.markers), workspace=up)
    return None


def fit(tooling: Tooling, root: Path) -> Tooling:
    """`tooling` with this project's extras and groups, and with no test command unless the project has one."""
    manifest = read_manifest(root / "pyproject.toml")
    extras = _for_testing(manifest.get("project", {}).get("optional-dependencies", {}))
    groups = "".join(f" --group {name}" for name in _for_testing(manifest.get("dependency-groups", {})))
    flag = " --extra " if tooling.name == "uv" else " --extras "
    words = f"[{','.join(extras)}]" if extras and tooling.name == "pip" else "".join(flag + name for name in extras)
    install = tuple(line.replace("{extras}", words).replace("{groups}", groups) for line in tooling.install)
    if groups and tooling.name == "pip":  # 25.1 is the first that knows groups
        install = tuple(line.replace(f"{PIP} pytest", f"{PIP} 'pip>=25.1' && {PIP} pytest") for line in install)
    return tooling._replace(install=install, test=tooling.test if _has_tests(tooling, root) else None)


def projects(root: Path) -> dict[str, list[Tooling]]:
    """The root, and each folder in it that has tests and a manifest in a language for which the root has none."""
    found = {".": detect(root)}
    covered = {tooling.language for tooling in found["."] if is_declared(tooling, root)} | {"make"}
    for folder in sorted(root.iterdir()):
        if folder.name.startswith(".") or folder.name in NOT_PROJECTS or not os.access(folder, os.R_OK | os.X_OK):
            continue
        if folder.is_dir() and not folder.is_symlink() and not (folder / ".git").exists():
            own = [each for each in detect(folder) if each.language not in covered and is_declared(each, folder)]
            if any(tooling.test for tooling in own):
                found[folder.name] = own
    return found


def detect_test(root: Path) -> str | dict[str, str] | None:
    """The test command, or one for each directory that has its own."""
    commands = {}
    for folder, toolings in projects(root).items():
        venv = "" if folder == "." else ".venv/bin/"  # only the root's is on PATH
        first = next((tooling for tooling in toolings if tooling.test), None)
        if first and first.language == "python":
            commands[folder] = django_test(root / folder, venv) or venv + str(first.test)
        elif first:
            commands[folder] = str(first.test)
        for tooling in [tooling for tooling in toolings if tooling.language == "node"]:
            script = "bun run test" if tooling.name == "bun" else f"{tooling.name} test"
            members = {os.path.normpath(f"{folder}/{name}"): script for name in _members(root / folder)}
            if members and first is tooling:
                del commands[folder]  # it only calls the members' scripts
            commands |= members
    if commands.get(".") == "make test" and len(commands) > 1:
        del commands["."]
    if has_playwright(root) and "." not in commands:
        commands["."] = PLAYWRIGHT
    elif has_playwright(root) and not (_test_script(root) or commands["."] == "make test"):
        commands["."] = f"({commands['.']}); {PLAYWRIGHT}"  # a back end in another language
    return commands["."] if list(commands) == ["."] else commands or None


def has_target(makefile: str, target: str) -> bool:
    return bool(re.search(rf"^(?![\t#])([^:=#\n]*[ \t])?{target}([ \t][^:=#\n]*)?:(?!:*=)", makefile, re.MULTILINE))


def is_declared(tooling: Tooling, root: Path) -> bool:
    return any((root / name).exists() for name in tooling.markers)


def _for_testing(lists: dict[str, Any]) -> list[str]:
    """The extras or groups with one of the usual names, or else those that hold pytest."""
    usual = [name for name in DEVELOPMENT if name in lists]
    holding = [name for name, listed in lists.items() if "'pytest" in str(listed) and re.fullmatch(r"[\w.-]+", name)]
    return usual or holding


def _has_tests(tooling: Tooling, root: Path) -> bool:
    if tooling.language == "node":
        return bool(_test_script(root))
    if tooling.name == "make":
        return has_target(next((_text(root / name) for name in tooling.markers if (root / name).exists()), ""), "test")
    return True


def _test_script(folder: Path) -> str:
    script = str((read_manifest(folder / "package.json").get("scripts") or {}).get("test") or "")
    return "" if "no test specified" in script else script  # what `npm init` writes


def _members(root: Path) -> list[str]:
    """The packages of a Node workspace that have tests, unless its own script runs a test runner over them all."""
    if re.search(r"\b(vitest|jest|node)\b", _test_script(root)):
        return []
    names = [folder.relative_to(root) for folder in sorted(_packages(root, "node") - {root})]
    return [str(name) for name in names if "node_modules" not in name.parts and _test_script(root / name)]


def _packages(root: Path, language: str) -> set[Path]:
    """The folders that a uv or Node workspace in `root` lists."""
    if language == "python":
        listed = read_manifest(root / "pyproject.toml").get("tool", {}).get("uv", {}).get("workspace", {})
        patterns = [*listed.get("members", ()), *(f"!{pattern}" for pattern in listed.get("exclude", ()))]
    else:
        listed = read_manifest(root / "pnpm-workspace.yaml") or read_manifest(root / "package.json").get("workspaces")
        patterns = (listed.get("packages") if isinstance(listed, dict) else listed) or []
    manifest = "pyproject.toml" if language == "python" else "package.json"
    folders: set[Path] = set()
    for pattern in [each for glob in patterns for each in globs.expand(glob)]:
        matches = {path.parent for path in root.glob(f"./{pattern.lstrip('!')}/{manifest}")}
        folders = folders - matches if pattern.startswith("!") else folders | matches
    return folders


def _text(path: Path) -> str:
    return read_text(path, LIMIT) if path.is_file() else ""


def read_manifest(path: Path) -> dict[str, Any]:
    """A manifest's content. One that is broken says nothing here: its own manager will explain it better."""
    import yaml

    parsers: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}
    try:
        content = parsers[path.suffix](_text(path))
    except (ValueError, yaml.YAMLError):
        return {}
    return content if isinstance(content, dict) else {}
