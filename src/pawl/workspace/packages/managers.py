"""What Pawl knows about each package manager."""

import os
from pathlib import Path
from typing import NamedTuple


class Tooling(NamedTuple):
    name: str
    language: str
    markers: tuple[str, ...]  # any of these files means that the project uses it
    manifests: tuple[str, ...]  # manifest and lock files
    install: tuple[str, ...]  # lines for init.sh, which defines `once` and `has`
    test: str | None
    add: str | None  # the command that adds {package}, running none of its code


MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order that make looks for them
PYTEST = "python -m pytest"
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt")
PIP_FILES = ("pyproject.toml", "setup.py", *REQUIREMENTS)
VENV = "{ [ -d .venv ] || python3 -m venv .venv; } && { [ -x .venv/bin/pip ] || .venv/bin/python -m ensurepip; }"
# Poetry prefers an environment that it has made elsewhere, unless it cannot find it.
POETRY_HERE = "export POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_VIRTUALENVS_PATH=.venv/none"
PIP = ".venv/bin/python -m pip install --disable-pip-version-check"

# Within a language the first match wins. {extras} stands for the project's test and development extras.
MANAGERS = (
    Tooling(
        "uv",
        "python",
        ("uv.lock",),
        ("pyproject.toml", "uv.lock"),
        ("once .venv 'pyproject.toml uv.lock' uv sync --frozen --all-packages{extras}",),
        PYTEST,
        "uv add --no-build {package}",
    ),
    Tooling(
        "poetry",
        "python",
        ("poetry.lock",),
        ("pyproject.toml", "poetry.lock"),
        (POETRY_HERE, "once .venv 'pyproject.toml poetry.lock' poetry install -n{extras}"),
        PYTEST,
        f"{POETRY_HERE}; POETRY_INSTALLER_ONLY_BINARY=:all: poetry add -n {{package}}",
    ),
    Tooling(
        "pip",
        "python",
        PIP_FILES,
        (*PIP_FILES, "setup.cfg"),
        (
            "set --",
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
        f"{PIP} --only-binary :all: {{package}}",
    ),
    Tooling(
        "pnpm",
        "node",
        ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
        ("package.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"),
        ("once node_modules 'package.json pnpm-*.yaml' pnpm install --config.confirmModulesPurge=false",),
        "pnpm test",
        "pnpm add --ignore-scripts --ignore-workspace-root-check {package}",
    ),
    Tooling(
        "yarn",
        "node",
        ("yarn.lock",),
        ("package.json", "yarn.lock"),
        ("once node_modules 'package.json yarn.lock' yarn install --frozen-lockfile",),
        "yarn test",
        # Yarn 1 and its successors share no switch, and each refuses the other's.
        'case "$(yarn --version)" in 1.*) yarn add --ignore-scripts -W {package};; '
        "*) yarn add --mode=skip-build {package};; esac",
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
        "npm install --ignore-scripts --no-audit --no-fund {package}",
    ),
    Tooling(
        "go",
        "go",
        ("go.mod",),
        ("go.mod", "go.sum"),
        ("if has go.sum; then go mod download; fi",),
        "go test ./...",
        "go get {package}",
    ),
    Tooling(
        "cargo",
        "rust",
        ("Cargo.toml",),
        ("Cargo.toml", "Cargo.lock"),
        ("cargo fetch --quiet",),
        "cargo test",
        "cargo add {package} && cargo fetch",
    ),
    Tooling("make", "make", MAKEFILES, (), (), "make test", None),
)
MANIFESTS = {"init.sh", *(name for tooling in MANAGERS for name in tooling.manifests)}


def is_manifest(path: str) -> bool:
    """Whether a change to this file can change what init.sh installs."""
    name = path.rpartition("/")[2]
    return name in MANIFESTS or ("requirements" in path and name.endswith((".txt", ".lock")))


def makefile_of(root: Path) -> Path:
    names = os.listdir(root)  # exact names, also where the file system ignores case
    return root / next((name for name in MAKEFILES if name in names), "Makefile")
