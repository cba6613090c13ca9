"""What Pawl knows about each package manager."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Tooling(NamedTuple):
    name: str
    language: str
    markers: tuple[str, ...]  # any of these files means that the project uses it
    manifests: tuple[str, ...]  # manifest and lock files
    install: tuple[str, ...]  # lines for init.sh, which defines `once` and `has`
    test: str | None
    lock_check: str = ""  # fails if the lock file is out of date, where `install` would not
    workspace: str = "."  # where the lock file and the installed folder are: above, for a workspace's package


MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order that make looks for them
PYTEST = "python -m pytest"
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
PIP_FILES = ("pyproject.toml", "setup.py", *REQUIREMENTS)
VENV = "{ [ -d .venv ] || python3 -m venv .venv; } && { [ -x .venv/bin/pip ] || .venv/bin/python -m ensurepip; }"
# Poetry prefers an environment that it has made elsewhere, unless it cannot find it.
POETRY_HERE = "export POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_VIRTUALENVS_PATH=.venv/none"
PIP = ".venv/bin/python -m pip install --disable-pip-version-check"
PNPM_INSTALL = "pnpm install --config.confirmModulesPurge=false"
DEVELOPMENT = ("dev", "test", "testing", "tests")  # the usual names of extras and dependency groups
INSTALLED_IN = {"python": ".venv", "node": "node_modules"}

# Within a language the first match wins. {extras} and {groups} stand for the project's own, for testing.
MANAGERS = (
    Tooling(
        "uv",
        "python",
        ("uv.lock",),
        ("pyproject.toml", "uv.lock"),
        ("once .venv 'pyproject.toml uv.lock' uv sync --frozen --all-packages{extras}{groups}",),
        PYTEST,
        "uv lock --check",
    ),
    Tooling(
        "poetry",
        "python",
        ("poetry.lock",),
        ("pyproject.toml", "poetry.lock"),
        (POETRY_HERE, "once .venv 'pyproject.toml poetry.lock' poetry install -n{extras}"),
        PYTEST,
    ),
    Tooling(
        "pip",
        "python",
        PIP_FILES,
        (*PIP_FILES, "setup.cfg"),
        (
            "set --{groups}",
            f"for file in {' '.join(REQUIREMENTS)}; do",
            '  [ ! -f "$file" ] || set -- "$@" -r "$file"',
            "done",
            "if [ -f setup.py ] || grep -Eqs '^\\[(project|build-system)\\]' pyproject.toml; then",
            "  set -- \"$@\" -e '.{extras}'",
            "fi",
            "pip_install() {",
            f"  {VENV} &&",
            f'    {PIP} pytest "$@"',
            "}",
            "[ $# = 0 ] || once .venv 'pyproject.toml setup.py setup.cfg *requirements*.txt' pip_install \"$@\"",
        ),
        PYTEST,
    ),
    Tooling(
        "pnpm",
        "node",
        ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
        ("package.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"),
        (f"once node_modules 'package.json pnpm-*.yaml' {PNPM_INSTALL}",),
        "pnpm test",
    ),
    Tooling(
        "bun",
        "node",
        ("bun.lock", "bun.lockb"),
        ("package.json", "bun.lock", "bun.lockb"),
        ("once node_modules 'package.json bun.lock*' bun install --frozen-lockfile",),
        "bun run test",
    ),
    Tooling(
        "yarn",
        "node",
        ("yarn.lock",),
        ("package.json", "yarn.lock"),
        ("once node_modules 'package.json yarn.lock' yarn install --frozen-lockfile",),
        "yarn test",
    ),
    Tooling(
        "npm",
        "node",
        ("package.json",),
        ("package.json", "package-lock.json"),
        (
            "if [ -f package-lock.json ]; then set -- ci; else set -- install --no-package-lock; fi",
            "once node_modules 'package.json package-lock.json' npm \"$@\" --no-audit --no-fund",
        ),
        "npm test",
    ),
    Tooling(
        "go",
        "go",
        ("go.mod",),
        ("go.mod", "go.sum"),
        ("if has go.sum; then go mod download; fi",),
        "go test ./...",
    ),
    Tooling(
        "cargo",
        "rust",
        ("Cargo.toml",),
        ("Cargo.toml", "Cargo.lock"),
        ("cargo fetch --quiet",),
        "cargo test",
        "[ ! -f Cargo.lock ] || cargo fetch --quiet --locked",
    ),
    Tooling("make", "make", MAKEFILES, (), (), "make test"),
)
SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "uv.toml")
MANIFESTS = {"init.sh", *SETTINGS, *(name for tooling in MANAGERS for name in tooling.manifests)}


def is_manifest(path: str) -> bool:
    """Whether a change to this file can change what init.sh installs."""
    name = path.rpartition("/")[2]
    return name in MANIFESTS or ("requirements" in path and name.endswith((".txt", ".lock")))


def usual_operator(versions: Iterable[str]) -> str:
    """The operator that most of these versions begin with: `==` also for npm's bare number, and empty for none."""
    operators = Counter("==" if version[:1].isdigit() else re.split(r"[^=<>~^]", version)[0] for version in versions)
    return max(operators, key=operators.__getitem__, default="")


def makefile_of(root: Path) -> Path:
    names = os.listdir(root)  # exact names, also where the file system ignores case
    return root / next((name for name in MAKEFILES if name in names), "Makefile")
