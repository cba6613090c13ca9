import json
import subprocess
from pathlib import Path

import pytest
from repos import commit, git, make_repo, pawl, put

from pawl.commands.init import drop_in
from pawl.workspace.packages.detection import detect, detect_test


def package(test="node --test", **more):
    return json.dumps({"name": "app", "version": "1.0.0", "private": True, "scripts": {"test": test}, **more})


PROJECT = '[project]\nname = "app"\nversion = "1"\n'
PYTEST = "python -m pytest"
TOX = """[tox]
envlist = lint, py{311, 312}-dj{52,60}
[main]
deps =
    unreleased-one
    unreleased-two
[testenv]
setenv = DJANGO_SETTINGS_MODULE = tests.settings
deps =
    dj52: Django>=5.2,<5.3  # the oldest
    dj60: Django>=6
    py{311,312}-!main: coverage
    main: {[main]deps}
    -r{toxinidir}/more.txt
commands =
    coverage run --branch -m django test {posargs:tests}
    coverage report
"""
LAYOUTS = [
    ({}, [], None),
    ({"calc.py": ""}, ["pip"], PYTEST),
    ({"pyproject.toml": "broken [", "Makefile": "test:\n"}, ["pip", "make"], PYTEST),
    ({"pyproject.toml": PROJECT, "uv.lock": "", "requirements.txt": ""}, ["uv"], PYTEST),
    ({"pyproject.toml": PROJECT, "poetry.lock": ""}, ["poetry"], PYTEST),
    ({"package.json": package(), "release.py": ""}, ["npm", "pip"], "npm test"),
    ({"package.json": package('echo "Error: no test specified"')}, ["npm"], None),
    ({"package.json": package(), "yarn.lock": ""}, ["yarn"], "yarn test"),
    ({"package.json": package(), "bun.lock": ""}, ["bun"], "bun run test"),
    ({"go.mod": ""}, ["go"], "go test ./..."),
    ({"Cargo.toml": ""}, ["cargo"], "cargo test"),
    ({"package.json": "{}", "bun.lock": "", "src/a.test.ts": ""}, ["bun"], "bun test"),
    ({"pom.xml": "", "mvnw": "", "build.gradle": ""}, ["maven"], "./mvnw --batch-mode --offline test"),
    ({"settings.gradle.kts": ""}, ["gradle"], "gradle --offline test"),
    ({"Gemfile": "", "spec/a_spec.rb": ""}, ["bundler"], "bundle exec rspec"),
    ({"package.json": package(), "Gemfile": "", "android/build.gradle": ""}, ["npm"], "npm test"),
    ({"pyproject.toml": PROJECT, "CMakeLists.txt": "project(a)\nenable_testing()"}, ["pip"], PYTEST),
    ({"CMakeLists.txt": "project(a)", "Makefile": "test:\n"}, ["make"], "make test"),
    (
        {"setup.py": "", "tox.ini": TOX},
        ["pip"],
        "DJANGO_SETTINGS_MODULE=tests.settings python -m django test tests",
    ),
    (
        {
            "setup.py": "",
            "tox.toml": "[env_run_base]\ncommands = [['python', '-m', 'unittest', {replace = 'x'}]]",
        },
        ["pip"],
        "python -m unittest",
    ),
    ({"setup.py": "", "tox.ini": "not a section"}, ["pip"], PYTEST),
    ({"Makefile": "all test: x\n"}, ["make"], "make test"),
    ({"Makefile": "test := 1\n.PHONY: test\n"}, ["make"], None),
    (
        {"package.json": package("pnpm -r test"), "pnpm-workspace.yaml": "packages: ['p/*', '!p/old']"}
        | {"p/a/package.json": package(), "p/old/package.json": package(), "p/types/package.json": "{}"},
        ["pnpm"],
        {"p/a": "pnpm test"},
    ),
    ({"package.json": package("vitest", workspaces=["a"]), "a/package.json": package()}, ["npm"], "npm test"),
    (
        {"api/requirements.txt": "", "web/package.json": package(), "docs/requirements.txt": ""},
        [],
        {"api": f".venv/bin/{PYTEST}", "web": "npm test"},
    ),
]


@pytest.mark.parametrize(("files", "names", "test"), LAYOUTS)
def test_tooling_and_the_test_command_are_told_from_the_files(tmp_path, files, names, test):
    put(tmp_path, files)
    assert ([tooling.name for tooling in detect(tmp_path)], detect_test(tmp_path)) == (names, test)


@pytest.mark.parametrize(
    ("lock", "groups", "words"),
    [
        ("uv.lock", "docs = ['a']\ntest = ['b']", "--all-packages --group test\n"),
        ("requirements.txt", "docs = ['a']\nchecks = ['pytest>=8']", "set -- --group checks\n"),
        ("requirements.txt", "dev = ['sphinx', 'pytest']\ntests = ['pytest']", "set -- --group tests\n"),
        ("requirements.txt", "dev = ['a']\ndocs = ['b']", "set -- --group dev\n"),
    ],
)
def test_init_sh_installs_the_dependency_groups_that_the_tests_need(tmp_path, lock, groups, words):
    root = make_repo(tmp_path, {"pyproject.toml": f"{PROJECT}[dependency-groups]\n{groups}\n", lock: ""})
    drop_in(root)
    assert words in (root / "init.sh").read_text()


def test_init_sh_installs_what_the_first_python_environment_of_tox_would(tmp_path):
    drop_in(root := make_repo(tmp_path, {"setup.py": "", "tox.ini": TOX}))
    assert "set -- 'Django>=5.2,<5.3' coverage -r./more.txt\n" in (root / "init.sh").read_text()


def shell(root, command):
    command = f'PATH="$PWD/.venv/bin:$HOME/.local/bin:$PATH"; {command}'
    result = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


PYTHON = {"test_a.py": "def test_a():\n    import six, mdurl\n"}
PACKAGED = {
    "pyproject.toml": PROJECT + 'requires-python = ">=3.11"\n[project.optional-dependencies]\ntest = ["pytest"]\n'
    '[dependency-groups]\ntest = ["mdurl"]\n'
    '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    "app/__init__.py": "",
}
NODE = {"package.json": package(), "a.test.js": "require('is-number')\n"}
REAL = {
    "pip": (PYTHON | PACKAGED, "", "six"),
    "uv": (PYTHON | PACKAGED, "uv lock", "six"),
    "poetry": (PYTHON | PACKAGED, "uv tool install poetry && poetry lock", "six"),
    "npm": (NODE, "", "is-number@7"),
    "pnpm": (NODE, "pnpm install --lockfile-only", "is-number@7"),
    "yarn": (NODE, "yarn install", "is-number@7"),
    "bun": (NODE, "npm install --global --prefix ~/.local bun@1 && bun add --dev is-odd@3", "is-number@7"),
    "go": ({"go.mod": "module app\n\ngo 1.20\n", "a.go": "package app\n"}, "", None),
    "cargo": ({"Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n', "src/lib.rs": ""}, "cargo fetch -q", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_the_real_manager_installs_once_and_adds_a_package(tmp_path, monkeypatch, name):
    files, lock, dependency = REAL[name]
    root = make_repo(tmp_path / "my app", files)
    shell(root, lock)
    drop_in(root)
    commit(root)
    assert detect(root)[0].name == name
    shell(root, "./init.sh")
    assert shell(root, "./init.sh") == "" and git(root, "status", "--porcelain") == ""
    if dependency:
        monkeypatch.setenv("PATH", f"{Path.home()}/.local/bin", prepend=":")
        added = pawl(
            root, "tool", "add_dependency", "--name", dependency, "--reasoning", "A test needs it.", timeout=600
        )
        assert added.returncode == 0, added.stdout + added.stderr
        assert dependency.partition("@")[0] in git(root, "diff")
        shell(root, detect_test(root))
        shell(root, "rm -rf .venv node_modules; ./init.sh")
    shell(root, detect_test(root))
