"""Python, with uv, Poetry or pip."""

import re
import shlex
from pathlib import Path
from typing import Any

from pawl.workspace.packages import pip, requirements, tox
from pawl.workspace.packages.ecosystem import NAME, VERSION, Adding, Ecosystem
from pawl.workspace.packages.pip import PIP_INSTALL, REQUIREMENTS, TESTING, VENV
from pawl.workspace.packages.reading import file_matches, folders_with, read_manifest

BOUND = rf"(?:==|~=|!=|>=|<=|<|>){VERSION}"
# Poetry prefers an environment that it has made elsewhere, unless it cannot find it.
POETRY_HERE = "export POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_VIRTUALENVS_PATH=.venv/none"
DJANGO = "python manage.py test --noinput"
UNITTEST = r"(?:^| )((?:-m ?(?:unittest|django test)|[\w./-]*(?:runtests\.py|manage\.py test))[^{\n]*)$"
TOX_VARIABLE = r"(DJANGO_\w+|PYTHONPATH)=[^{]*"
TEST_REQUIREMENTS = (
    *("test-requirements.txt", "requirements_test.txt", "tests/requirements.txt"),
    *("requirements/test.txt", "requirements/tests.txt"),
)
PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py")
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "*requirements*.txt", "requirements/*.txt")


def _fit(manager: Ecosystem, folder: Path, is_nested: bool) -> Ecosystem:
    """In `install`, {extras} and {groups} stand for the project's own, and {more} for what else its tests need."""
    environment = tox.test_environment(folder)
    extras, groups = _for_testing(read_manifest(folder / "pyproject.toml"))
    if environment.extras or environment.dependency_groups:
        extras, groups = environment.extras, environment.dependency_groups
    flags = "".join(f" --extra{'' if manager.name == 'uv' else 's'} {name}" for name in extras)
    words = {
        "{extras}": f"[{','.join(extras)}]" if extras and manager.name == "pip" else flags,
        "{groups}": "".join(f" --group {name}" for name in groups),
        "{more}": "".join(f" {shlex.quote(word)}" for word in _more_to_install(folder, environment)),
        "{newer pip}": f"{PIP_INSTALL} 'pip>=25.1' && " if groups else "",  # the first that knows groups
    }
    install = tuple(re.sub("|".join(words), lambda found: words[found[0]], line) for line in manager.install)
    venv = ".venv/bin/" if is_nested else ""  # only the root's is on PATH
    test = _tox_test(environment, venv) or _django_test(folder, venv) or f"{venv}python -m pytest"
    return manager._replace(install=install, test=test)


def _for_testing(manifest: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The extras and the groups. `dev` is the last resort, since it often holds tools for docs and releases too."""
    tables = (manifest.get("project", {}).get("optional-dependencies", {}), manifest.get("dependency-groups", {}))
    lists = {(kind, name): str(table[name]) for kind, table in enumerate(tables) for name in table}
    chosen = [key for key in lists if key[1] in TESTING]
    if not any("'pytest" in lists[key] for key in chosen):
        chosen += [key for key in lists if "'pytest" in lists[key] and re.fullmatch(NAME, key[1])]
    chosen = chosen or [key for key in lists if key[1] == "dev"]
    return [name for kind, name in chosen if not kind], [name for kind, name in chosen if kind]


def _more_to_install(folder: Path, environment: tox.Environment) -> list[str]:
    """Arguments for pip. A line that still has braces needs tox to fill it in."""
    lines = environment.deps or [f"-r {name}" for name in TEST_REQUIREMENTS if (folder / name).is_file()]
    return [word for line in lines if "{" not in line for word in (line.split(None, 1) if line[0] == "-" else [line])]


def _tox_test(environment: tox.Environment, venv: str) -> str | None:
    """Where tox runs unittest or Django's runner, or gives Django its settings."""
    commands = "\n".join(environment.commands).replace("django-admin", "-m django")
    variables = [each.partition("=") for each in environment.setenv if re.fullmatch(TOX_VARIABLE, each)]
    python = "".join(f"{name}={shlex.quote(value)} " for name, _, value in variables) + f"{venv}python"
    if "pytest" not in commands and (found := re.search(UNITTEST, commands, re.MULTILINE)):
        return f"{python} {found[1].strip()}"
    return f"{python} -m pytest" if "pytest" in commands and "DJANGO" in python else None


def _django_test(folder: Path, venv: str) -> str | None:
    """Django's own runner, unless the project uses pytest. `venv` goes before `python`."""
    scripts = [
        path for path in [folder / "manage.py", *sorted(folder.glob("*/manage.py"))] if file_matches(path, b"django")
    ]
    if not scripts or _uses_pytest(folder) or _uses_pytest(scripts[0].parent):
        return None
    if scripts[0].parent == folder:
        return venv + DJANGO
    return f"cd {shlex.quote('./' + scripts[0].parent.name)} && {'../' + venv if venv else ''}{DJANGO}"


def _uses_pytest(folder: Path) -> bool:
    settings = [path for pattern in SETTINGS for path in folder.glob(pattern)]
    named = any(file_matches(path, rb"pytest[-_]django|\[(tool[.:])?pytest") for path in settings)
    return named or any((folder / name).exists() for name in PYTEST_FILES)


def _members(folder: Path) -> set[Path]:
    listed = read_manifest(folder / "pyproject.toml").get("tool", {}).get("uv", {}).get("workspace", {})
    patterns = [*listed.get("members", ()), *(f"!{pattern}" for pattern in listed.get("exclude", ()))]
    return folders_with("pyproject.toml", folder, patterns)


def _versions(folder: Path) -> list[str]:
    return [requirements.version_of(each) for listed in requirements.sections(folder).values() for each in listed]


def _sections(folder: Path, name: str) -> list[str]:
    """Without these options, uv and Poetry would list the package twice."""
    options = {requirements.GROUPS: "--group", requirements.EXTRAS: "--optional"}
    found = [section.keys for section in pip.sections_with(requirements.sections(folder), name) if section.keys]
    return [shlex.join([options[keys[:-1]], keys[-1]]) if keys[:-1] in options else "" for keys in found]


ADDING = Adding(
    form=rf"{NAME}(\[{NAME}(,{NAME})*\])?({BOUND}(,{BOUND})*)?",
    example="requests>=2.31",
    is_valid=requirements.canonical,
    sections=_sections,
)
PIP = Ecosystem(
    "pip",
    "python",
    rank=10,
    markers=("pyproject.toml", "setup.py", *REQUIREMENTS),
    sources=("*.py", "test*/**/test*.py", "src/*.py", "*/__init__.py", "src/*/__init__.py"),
    manifests=("pyproject.toml", "setup.py", *REQUIREMENTS, "setup.cfg"),
    lists={
        "pyproject.toml": (
            *("project.dependencies", "project.optional-dependencies", "dependency-groups"),
            *("tool.uv", "tool.poetry.dependencies", "tool.poetry.group"),
        )
    },
    installed_in=".venv",
    install=(
        "set --{groups}{more}",
        f"for file in {' '.join(REQUIREMENTS)}; do",
        '  [ ! -f "$file" ] || set -- "$@" -r "$file"',
        "done",
        "if [ -f setup.py ] || grep -Eqs '^\\[(project|build-system)\\]' pyproject.toml; then",
        "  set -- \"$@\" -e '.{extras}'",
        "fi",
        "pip_install() {",
        f"  {VENV} &&",
        f'    {{newer pip}}{PIP_INSTALL} pytest "$@"',
        "}",
        "[ $# = 0 ] || once .venv 'pyproject.toml setup.py setup.cfg *requirements*.txt' pip_install \"$@\"",
    ),
    adding=ADDING._replace(instead=pip.change_packages),
    registries=(
        "python3 -m pip config list | grep -E 'index|find-links'",
        "export COLUMNS=9999; "  # the help has the default, on one line
        "{ python3 -m pip install -h || { python3 -m venv v && v/bin/pip install -h; }; } | grep -e --index-url",
        "uv pip compile - --offline --no-header --emit-index-url --emit-find-links",
    ),
    members=_members,
    fit=_fit,
)
UV = PIP._replace(
    name="uv",
    markers=("uv.lock",),
    sources=(),
    manifests=("pyproject.toml", "uv.lock", "uv.toml"),
    install=("once .venv 'pyproject.toml uv.lock' uv sync --frozen --all-packages{extras}{groups}",),
    lock_check="uv lock --check",
    adding=ADDING._replace(
        add="uv add",
        remove="uv remove",
        dev="--dev",
        pins={"==": "--bounds exact"},
        no_install="--no-sync",
        no_scripts="--no-build",
        versions=_versions,
    ),
)
POETRY = PIP._replace(
    name="poetry",
    markers=("poetry.lock",),
    sources=(),
    manifests=("pyproject.toml", "poetry.lock"),
    install=(POETRY_HERE, "once .venv 'pyproject.toml poetry.lock' poetry install -n{extras}"),
    adding=ADDING._replace(
        add=f"{POETRY_HERE}; poetry --no-interaction add",
        remove=f"{POETRY_HERE}; poetry --no-interaction remove",
        dev="--group dev",
        no_install="--lock",
        no_scripts_variable="POETRY_INSTALLER_ONLY_BINARY=:all:",
    ),
)
ECOSYSTEMS = (UV, POETRY, PIP)
