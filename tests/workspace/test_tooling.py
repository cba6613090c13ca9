import json
import shlex
import subprocess

import pytest
from repos import commit, git, make_repo, put

from pawl import PawlError
from pawl.commands.init import drop_in
from pawl.workspace.packages.detection import add_dependency, detect, detect_test


def package(test="node --test", **more):
    return json.dumps({"name": "app", "version": "1.0.0", "private": True, "scripts": {"test": test}, **more})


PROJECT = '[project]\nname = "app"\nversion = "1"\n'
PYTEST = "python -m pytest"
LAYOUTS = [
    ({}, [], None),
    ({"calc.py": ""}, ["pip"], PYTEST),
    ({"pyproject.toml": "broken [", "Makefile": "test:\n"}, ["pip", "make"], PYTEST),
    ({"pyproject.toml": PROJECT, "uv.lock": "", "requirements.txt": ""}, ["uv"], PYTEST),
    ({"pyproject.toml": PROJECT, "poetry.lock": ""}, ["poetry"], PYTEST),
    ({"package.json": package(), "release.py": ""}, ["npm", "pip"], "npm test"),
    ({"package.json": package('echo "Error: no test specified"')}, ["npm"], None),
    ({"package.json": package(), "yarn.lock": ""}, ["yarn"], "yarn test"),
    ({"go.mod": ""}, ["go"], "go test ./..."),
    ({"Cargo.toml": ""}, ["cargo"], "cargo test"),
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


@pytest.mark.parametrize("manifest", ["requirements.txt", "package.json", "go.mod", "Cargo.toml"])
def test_only_a_plain_package_name_is_installed(tmp_path, manifest):
    put(tmp_path, {manifest: ""})
    names = ["", "-e", "--help", ".", "../a", "/a", "a/b", "a b", "a;b", "$(a)", "a\nb", "a.whl", "a.tar.gz", "a@b.tgz"]
    for name in [*names, "http://127.0.0.1/a", "git+file:a", "a@file:b", "a@npm:b", "a @ b"]:
        with pytest.raises(PawlError, match="not a plain"):
            add_dependency(tmp_path, name, pytest.fail)


def test_with_several_managers_one_must_be_named(tmp_path):
    put(tmp_path, {"go.mod": "", "my web/package.json": package()})
    with pytest.raises(PawlError, match="`go:NAME` or `my web:NAME`"):
        add_dependency(tmp_path, "zod", pytest.fail)
    commands = []
    add_dependency(tmp_path, "my web:@types/node@^20", commands.append)
    words = shlex.split(commands[0])
    assert words[:2] == ["cd", "./my web"] and "--ignore-scripts" in words and words[-1] == "@types/node@^20"


@pytest.mark.parametrize(
    ("name", "before", "added", "after"),
    [
        ("requirements.txt", "a==1\r\nb", "six>=1", "a==1\r\nb\r\nsix>=1\r\n"),
        ("requirements.txt", "Six==1  # old\nsixty\n", "six==2", "six==2  # old\nsixty\n"),
        ("requirements.txt", "six==1\n", "six", "six==1\n"),
        ("pyproject.toml", f"{PROJECT}\n[tool.a]\n", "six", f'{PROJECT}dependencies = ["six"]\n\n[tool.a]\n'),
        ("pyproject.toml", f"{PROJECT}dependencies = []", "six", f'{PROJECT}dependencies = ["six"]'),
        ("pyproject.toml", f'{PROJECT}dependencies = ["six<1"]', "six>1", f'{PROJECT}dependencies = ["six>1"]'),
        (
            "pyproject.toml",
            f'[tool.a]\ndependencies = ["x"]\n{PROJECT}dependencies = [\n  "a",\n]\n',
            "six",
            f'[tool.a]\ndependencies = ["x"]\n{PROJECT}dependencies = [\n  "six",\n  "a",\n]\n',
        ),
    ],
)
def test_what_pip_installs_is_written_down(tmp_path, name, before, added, after):
    put(tmp_path, {name: before})
    add_dependency(tmp_path, added, lambda command: None)
    assert (tmp_path / name).read_bytes() == after.encode()


def test_a_failed_install_is_not_written_down(tmp_path):
    put(tmp_path, {"requirements.txt": ""})
    with pytest.raises(subprocess.CalledProcessError):
        add_dependency(tmp_path, "six", lambda command: subprocess.run(["false"], check=True))
    assert (tmp_path / "requirements.txt").read_text() == ""


def shell(root, command):
    command = f'PATH="$PWD/.venv/bin:$HOME/.local/bin:$PATH"; {command}'
    result = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


PYTHON = {"test_a.py": "def test_a():\n    import six\n"}
PACKAGED = {
    "pyproject.toml": PROJECT + 'requires-python = ">=3.11"\n[project.optional-dependencies]\ntest = ["pytest"]\n'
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
    "go": ({"go.mod": "module app\n\ngo 1.20\n", "a.go": "package app\n"}, "", None),
    "cargo": ({"Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n', "src/lib.rs": ""}, "cargo fetch -q", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_the_real_manager_installs_once_and_adds_a_package(tmp_path, name):
    files, lock, dependency = REAL[name]
    root = make_repo(tmp_path / "my app", files)
    shell(root, lock)
    drop_in(root)
    commit(root)
    assert detect(root)[0].name == name
    shell(root, "./init.sh")
    assert shell(root, "./init.sh") == "" and git(root, "status", "--porcelain") == ""
    if dependency:
        add_dependency(root, dependency, lambda command: shell(root, command))
        assert dependency.partition("@")[0] in git(root, "diff")
        shell(root, "rm -rf .venv node_modules; ./init.sh")
    shell(root, detect_test(root))
