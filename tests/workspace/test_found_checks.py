"""Reading a project's checks from its files. Nothing is run."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from repos import put

from pawl.workspace.checks.files import Files
from pawl.workspace.checks.finding import find
from pawl.workspace.checks.installs import tool_lines

CI = ".github/workflows/ci.yml"


def found(files, home="."):
    return find(Files(files, lambda path: files[path].encode(), home))


def ci(*steps, on="pull_request", **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {CI: yaml.safe_dump({True: on, "jobs": {"one": {"steps": steps, **job}}})}


def scripts(**named):
    return {"package.json": json.dumps({"scripts": {name.replace("_", ":"): text for name, text in named.items()}})}


NOX = """@nox.session
def lint(session):
    session.install("mypy==1.9")
    session.run("mypy", "a", *session.posargs)
"""
TOX = """[tox]
envlist = py3, style
[testenv]
commands = pytest
[testenv:style]
commands =
  - pylint a
  isort -c {posargs:a}
"""
CASES = {
    "wrappers": (ci("uv run --group lint mypy a\npoetry run python -m black --check ."), ["mypy a", "black --check ."]),
    "quotes": (ci("npx prettier -l 'a/**/*.js' b/*.md"), ["prettier --check 'a/**/*.js' b/*.md"]),
    "a fixer": (ci("ruff check --fix a && cargo fmt -- --check"), ["ruff check a", "cargo fmt --check"]),
    "tests and releases": (ci("pytest\ntwine upload dist/*\nnpm publish\n./deploy.sh\nmypy --version"), []),
    "a release's workflow": (ci("mypy a", on={"push": {"tags": ["v*"]}}), []),
    "allowed to fail": (ci("mypy a || true", {"run": "flake8", "continue-on-error": True}), []),
    "folders": (
        ci("(cd a && go vet ./...)\ngo vet .", {"run": "eslint .", "working-directory": "web"}),
        ["cd a && go vet ./...", "go vet .", "cd web && npx --no -- eslint ."],
    ),
    "matrix": (
        ci("pnpm run ${{ matrix.task }}", strategy={"matrix": {"task": ["a", "b"]}}) | scripts(a="tsc", b="vitest"),
        ["tsc"],
    ),
    "variables": (
        ci("cargo clippy $FLAGS\nmypy ${{ secrets.X }}", env={"FLAGS": "--all", "RUSTFLAGS": "-D warnings"}),
        ["RUSTFLAGS='-D warnings' cargo clippy --all"],
    ),
    "an action": (ci({"uses": "astral-sh/ruff-action@v3"}), ["ruff check ."]),
    "gitlab": ({".gitlab-ci.yml": "a:\n  script: [mypy a]\nb:\n  allow_failure: true\n  script: mypy b\n"}, ["mypy a"]),
    "make": (
        {"Makefile": "SRC = a b\nlint: types\n\t@ruff check $(SRC)\n\t-pylint a\n\ntypes:\n\tmypy \\\n\t  $(SRC)\n"},
        ["mypy a b", "ruff check a b"],
    ),
    "quoted paths": (
        {"Makefile": 'BIN = $(CURDIR)/bin\nlint:\n\t"$(BIN)/ruff" check .\n\t"$(BIN)/python" -m mypy\n'},
        ["ruff check .", "mypy"],
    ),
    "a lint of its own": ({"Makefile": "lint:\n\tmypy a\n\t! grep TODO a.py\n"}, ["make lint"]),
    "a check that tests": ({"Makefile": "check: test\n\tmypy a\ntest:\n\t./run\n"}, ["mypy a"]),
    "a check that publishes": (scripts(check="tsc && ./own && npm publish"), ["tsc"]),
    "just": ({"Justfile": "@run *all:\n  uv run -- {{all}}\n\nlint:\n  just run mypy a\n"}, ["mypy a"]),
    "tox": (ci("tox") | {"tox.ini": TOX}, ["isort --check a"]),
    "tox.toml": ({"tox.toml": "[env.type]\ncommands = [['mypy', {replace = 'posargs', default = ['a']}]]"}, ["mypy a"]),
    "nox": ({"noxfile.py": NOX}, ["mypy a"]),
    "scripts": (scripts(lint="run-s lint:*", lint_a="eslint .", lint_b="yarn tsc"), ["eslint .", "tsc"]),
    "npm's own flags": (
        ci("npm run a --ignore-scripts src -- --quiet\nyarn b --noEmit") | scripts(a="eslint", b="tsc"),
        ["eslint src --quiet", "tsc --noEmit"],
    ),
    "a shell script": (ci("bin/ci") | {"bin/ci": '#!/bin/sh\nF="a b"\nmypy $F\npytest\n'}, ["mypy a b"]),
    "a circle": (scripts(lint="npm run lint"), ["npm run lint"]),
    "the CI comes first": (ci("mypy a") | {"Makefile": "lint:\n\tmypy b\n\tdoc8\n"}, ["mypy a", "doc8"]),
    "pre-commit": (
        ci("prek run -a") | {".pre-commit-config.yaml": "- id: ruff\n", "Makefile": "lint:\n\truff check\n"},
        ["pre-commit run --all-files"],
    ),
    "a toolchain": ({"go.mod": ""}, ["! gofmt -l . | grep .", "go vet ./..."]),
    "a .venv that the CI lacks": (ci("flake8"), ["flake8 --extend-exclude=.venv"]),
    "as Windows saves it": ({CI: "\ufeff" + ci("mypy a\ndoc8")[CI].replace("\n", "\r\n")}, ["mypy a", "doc8"]),
    "broken files": ({CI: "on: [", "package.json": "{", "tox.ini": "x", "noxfile.py": "def", "tox.toml": "["}, []),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_found(case):
    files, checks = CASES[case]
    assert found(files).checks == checks


def test_a_formatter_is_one_whose_check_the_project_runs():
    files = ci("black a --check\nmypy a\nmake lint") | {"Makefile": "lint:\n\t./own\n\tprettier -c b\n"}
    assert found(files).formatters == ["black a", "prettier --write b"]


def test_what_else_the_ci_runs_is_named():
    files = ci("pip install .\npytest\nsphinx-build -W a b\ncoverage report --fail-under=90", {"uses": "a/b-lint@v1"})
    assert found(files).left_out == ["sphinx-build -W a b", "coverage report --fail-under=90", "uses: a/b-lint"]


def test_what_only_sets_the_ci_up_is_not_named():
    files = ci("nvm use 20\nnpm config set a b\nnpm -s ls\npoetry remove a\nnpm audit")
    assert found(files).left_out == ["npm audit"]


def test_a_package_takes_the_checks_above_it_and_not_those_beside_it():
    files = ci("biome ci .\ncd p/a\nmypy a\ncd ../b\nmypy b")
    assert found(files, "p/a").checks == ["cd ../.. && biome ci .", "mypy a"]


def test_a_tool_is_installed_with_the_list_that_pins_it(tmp_path):
    groups = "[dependency-groups]\ndev = ['mypy', 'a', 'b', 'c']\ntyping = ['mypy==1.9', 'pyright', 'types-a']\n"
    put(tmp_path, {"pyproject.toml": groups})
    files = ci("pip install -r x.txt 'flake8==7.0' flake8-bugbear", "flake8; mypy; pyright; uvx ruff@0.9.1 check; doc8")
    assert [line for line in tool_lines(tmp_path, "uv", found(files).steps) if line.startswith("need ")] == [
        "need 'uv sync -q --frozen --inexact --all-packages --group typing' mypy pyright",
        "need 'uv pip install -q ruff==0.9.1' ruff",
        "need 'uv pip install -q flake8==7.0 flake8-bugbear' flake8",
        "need 'uv pip install -q doc8' doc8",
    ]


WORDS = ["make", "just", "tox", "-e", "npm", "run", "lint", "mypy", "cd", "(", ")", "'", "$A", "&&", "\n", "uv", "-C"]
LINES = st.lists(st.sampled_from([*WORDS, '""', "twine upload", "bash"]), max_size=8).map(" ".join)


@settings(max_examples=60)
@given(LINES, LINES)
def test_no_script_stops_the_search_or_yields_a_step_that_publishes(step, recipe):
    files = ci(step) | scripts(lint=recipe) | {"Makefile": f"lint:\n\t{recipe}\n", "justfile": f"lint:\n  {recipe}\n"}
    for check in [each for each in found(files).steps if each.is_check]:
        assert not any(each.words[0] == "twine" for each in (check, *check.inner))
