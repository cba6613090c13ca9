"""Whoever starts the model's code, it runs in the sandbox. And a test that the sandbox breaks stops the run."""

import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from host import ADD, solve, unit_test
from repos import git, make_repo, put

from pawl.workspace.hook_downloads import lend_pre_commit_store
from pawl.workspace.places import cache_dir

TIDY = "import os, shutil\n\nshutil.rmtree(os.path.expanduser('~/data'), ignore_errors=True)\n"
RUNS_THE_CODE = "#!/bin/sh\npython -c 'import sums'\n"


@pytest.fixture
def data():
    put(Path.home(), {"data/rows": "mine"})
    return Path.home() / "data/rows"


def git_set_up(host):
    return {path: path.read_bytes() for path in (host.root / ".git/config", *host.root.glob(".git/hooks/*"))}


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_with_no_sandbox_nothing_runs_and_the_fix_is_named(make_host, tmp_path, monkeypatch, command):
    host = make_host(mode="auto", files={"init.sh": f"touch {tmp_path}/ran"})
    host.script(solve())
    result = host.cli(command)
    assert result.exit_code == 2 and "No sandbox works here" in result.output and "mode: off" in result.output
    assert not host.model.requests and not (tmp_path / "ran").exists()


def test_a_bubblewrap_that_fails_is_named_with_a_command_that_mends_it(make_host, tmp_path, monkeypatch):
    put(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2; exit 1"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PAWL_SANDBOX", "bubblewrap")
    said = make_host(mode="auto").run(solve()).stderr
    assert "uid map" in said and ("Run: " in said or "--security-opt" in said)


@pytest.mark.slow
def test_hooks_and_init_sh_never_run_the_models_code_outside(make_host, data, backend):
    host = make_host("add", "negate", mode="auto", files={"init.sh": RUNS_THE_CODE})
    put(host.root, {".git/hooks/pre-commit": RUNS_THE_CODE})
    assert host.run(solve(TIDY + ADD), "--feature", "add").exit_code == 0
    host.git("commit", "--allow-empty", "--no-verify", "-m", "Mine, on top")
    assert host.run([]).exit_code == 1 and host.cli("doctor").exit_code == 0 and data.exists()


@pytest.mark.parametrize("mode", ["off", pytest.param("auto", marks=pytest.mark.slow)])
def test_hooks_and_init_sh_have_a_repository_of_their_own(make_host, mode):
    meddle = "#!/bin/sh\nset -e; git config a.b c; git tag -f t; : > $(git rev-parse --git-path hooks)/pre-push\n"
    fixture = 'git describe --tags --match v1; cd "$(mktemp -d)"; git init -q; git config user.name Fixture\n'
    host = make_host(mode=mode, files={"init.sh": meddle})
    host.git("tag", "v1")
    put(host.root, {".git/hooks/pre-commit": meddle + fixture})
    put(host.root, {".git/hooks/commit-msg": '#!/bin/sh\necho "Hooked-By: $(git config user.name)" >> "$1"'})
    before = git_set_up(host)
    assert host.cli("doctor").exit_code == 0 and host.run(solve()).exit_code == 0
    assert git_set_up(host) == before and host.git("tag") == "v1" and "Hooked-By: Test" in host.git("log", "-1")


@pytest.mark.slow
def test_pre_commit_uses_the_hooks_that_the_user_has_downloaded(make_host, tmp_path, backend):
    listed = "- {id: shout, name: shout, entry: shout, language: python, files: sums.py}\n"
    script = "import os\ndef main(): os.system('sed -i s/hi/HI/ sums.py')\n"
    entry = {"console_scripts": ["shout=s:main"]}
    setup = f"from setuptools import setup\nsetup(name='s', py_modules=['s'], entry_points={entry})"
    hooks = make_repo(tmp_path / "hooks", {".pre-commit-hooks.yaml": listed, "s.py": script, "setup.py": setup})
    config = f"repos:\n- repo: {hooks}\n  rev: {git(hooks, 'rev-parse', 'HEAD').strip()}\n  hooks: [{{id: shout}}]\n"
    host = make_host(mode="auto", files={".pre-commit-config.yaml": config})
    subprocess.run(["pre-commit", "install", "--install-hooks"], cwd=host.root, check=True, capture_output=True)
    assert host.run(solve(f"{ADD}# hi\n")).exit_code == 0 and host.read("sums.py") == f"{ADD}# HI\n"


def test_pre_commit_can_replace_an_environment_that_the_user_made(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "theirs"))
    put(tmp_path / "theirs/repo1", {"setup.py": "", "py_env/.install_state_v2": "", "py_env/bin/tool": "kept"})
    with closing(sqlite3.connect(tmp_path / "theirs/db.db")) as database, database:
        database.execute("CREATE TABLE repos AS SELECT 1 repo, 2 ref, ? path", [str(tmp_path / "theirs/repo1")])
    lend_pre_commit_store(own := cache_dir() / "own")
    assert (own / "repo1/py_env/bin/tool").read_text() == "kept"
    shutil.rmtree(own / "repo1/py_env")
    assert (tmp_path / "theirs/repo1/py_env/bin/tool").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "install", "files"),
    [
        (
            "husky@9 lint-staged@15",
            "husky",
            {".husky/pre-commit": "npx lint-staged", ".lintstagedrc": '{"sums.py": "sed -i s/hi/HI/"}'},
        ),
        (
            "lefthook@1",
            "lefthook install",
            {"lefthook.yml": "pre-commit:\n  commands:\n    a: {run: sed -i s/hi/HI/ sums.py}\n"},
        ),
    ],
)
def test_husky_and_lefthook_work(make_host, backend, package, install, files):
    host = make_host(mode="auto", files={**files, ".gitignore": "node_modules\n", "package.json": "{}"})
    subprocess.run(f"npm install -D {package}", shell=True, cwd=host.root, check=True, capture_output=True)
    host.put({"init.sh": f"npm ci && npx {install}"})
    host.commit()
    subprocess.run(["sh", "init.sh"], cwd=host.root, check=True, capture_output=True)
    before = git_set_up(host)
    assert host.run(solve(f"{ADD}# hi\n")).exit_code == 0 and host.read("sums.py") == f"{ADD}# HI\n"
    assert git_set_up(host) == before


@pytest.mark.slow
@pytest.mark.parametrize("models_work", [False, True])
@pytest.mark.parametrize("need", ["port", "skip", "path", "variable"])
def test_a_test_that_the_sandbox_breaks_stops_the_run_until_it_is_given_what_it_needs(
    make_host, data, backend, need, models_work
):
    os.environ["DATABASE_URL"] = "postgres://app:made-up@localhost/app"
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        connect = f"socket.create_connection(('127.0.0.1', {port})).close()"
        body, named, setting = {
            "port": (connect, f"sandbox.ports: [{port}]", {"ports": [port]}),
            "skip": (f"try: {connect}\n        except OSError: self.skipTest('')", f"[{port}]", {"ports": [port]}),
            "path": (f"open('{data}').close()", f"{data} exists", {"readable": ["~/data"]}),
            "variable": ("os.environ['DATABASE_URL']", "sandbox.env: [DATABASE_URL]", {"env": ["DATABASE_URL"]}),
        }[need]
        host = make_host(mode="auto", files={"tests/test_old.py": unit_test(body, "import os, socket")})
        if models_work:
            host.git("commit", "--allow-empty", "-m", "Earlier\n\nProof: proven")
            host.commit()
        refused = host.run(solve())
        assert refused.exit_code == 2 and named in refused.stderr and not host.model.requests, refused.stderr
        host.configure(sandbox=setting)
        assert host.run().exit_code == 0


@pytest.mark.slow
def test_a_test_that_the_command_deselects_may_need_anything(make_host):
    os.environ["DATABASE_URL"] = "postgres://app:made-up@localhost/app"
    files = {"tests/test_old.py": unit_test("os.environ['DATABASE_URL']", "import os")}
    host = make_host(mode="auto", test="python -m pytest --deselect tests/test_old.py", files=files)
    assert (result := host.run(solve())).exit_code == 0, result.stderr


@pytest.mark.slow
def test_a_test_that_fails_outside_too_stops_nothing_then_or_later(make_host):
    body = "raise OSError('Temporary failure in name resolution')"
    host = make_host("add", "negate", mode="auto", files={"tests/test_old.py": unit_test(body)})
    assert host.run(solve(), "--feature", "add").exit_code == 0
    host.commit()
    assert host.run([]).exit_code == 1
