"""Ordinary projects work in the sandbox unconfigured. Each is set up outside it, with local packages only."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from databases import postgres_server
from repos import make_repo, put

from pawl.core.settings import Sandbox
from pawl.workspace.shell import Shell

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("backend")]

CHECKOUT = "checkouts/0/tree/my projé"
IGNORED = {".gitignore": ".venv\nnode_modules\ntarget\n"}


def outside(root, command):
    done = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def inside(root, command, **settings):
    """The command must pass, and change nothing in the user's home but Pawl's own cache."""

    def home():
        files = (path for path in Path.home().rglob("*") if path.is_file() and ".cache/pawl/" not in str(path))
        return {path: path.stat().st_mtime_ns for path in files if "telemetry" not in path.parts}

    before = home()
    with Shell(root, Sandbox("required", origin=root.parents[3] / "origin", **settings)) as shell:
        result = shell.run(command, 240)
    assert result.code == 0, result.output
    assert home() == before
    return result.output


def archive(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as bundle:
        for name, text in files.items():
            bundle.writestr(name, text)


@pytest.mark.parametrize("synced", [True, False])
def test_uv(tmp_path, synced):
    project = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["dep"]\n'
    project += '[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n'
    root = make_repo(tmp_path / CHECKOUT, IGNORED | {"pyproject.toml": project})
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\n",
        "RECORD": "",
    }
    files = {f"dep-1.dist-info/{name}": text for name, text in about.items()}
    archive(root / "wheels/dep-1-py3-none-any.whl", files | {"dep.py": "print('imported')"})
    if synced:
        outside(root, f"uv sync --python {sys.executable}")
    assert inside(root, "uv run python -c 'import dep'").endswith("imported\n")


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn"])
def test_node_package_managers(tmp_path, manager):
    package = {
        "name": "app",
        "version": "1.0.0",
        "scripts": {"test": "node main.js"},
        "dependencies": {"dep": "file:./dep"},
    }
    files = {
        "package.json": json.dumps(package),
        "dep/package.json": '{"name": "dep", "version": "1.0.0"}',
        "dep/index.js": "console.log('imported')",
        "main.js": "require('dep')",
    }
    root = make_repo(tmp_path / CHECKOUT, IGNORED | files)
    outside(root, f"{manager} install --offline")
    assert "imported\n" in inside(root, f"{manager} test")
    inside(root, f"{manager} pack")


@pytest.mark.parametrize(
    ("command", "config"),
    [
        ("vitest run", {"vitest.config.mjs": "export default {test: {globals: true}}"}),
        ("jest", {"jest.config.js": "module.exports = {cacheDirectory: 'node_modules/.cache/jest'}"}),
    ],
)
def test_javascript_test_runners_can_write_their_caches(tmp_path, command, config):
    files = {"package.json": "{}", "sum.test.js": "test('sum', () => expect(1 + 1).toBe(2))", "node_modules/a.js": ""}
    output = inside(make_repo(tmp_path / CHECKOUT, IGNORED | files | config), command)
    assert "1 passed" in output and "EROFS" not in output


def test_go(tmp_path, monkeypatch):
    module = "module example.com/dep\n"
    proxy = tmp_path / "proxy/example.com/dep/@v"
    sources = {"go.mod": module, "dep.go": "package dep\nconst N = 2\n"}
    archive(proxy / "v1.0.0.zip", {f"example.com/dep@v1.0.0/{name}": text for name, text in sources.items()})
    put(proxy, {"v1.0.0.mod": module, "v1.0.0.info": '{"Version": "v1.0.0"}', "list": "v1.0.0\n"})
    files = {
        "go.mod": "module app\ngo 1.19\nrequire example.com/dep v1.0.0\n",
        "a_test.go": 'package app\nimport ("testing"; "example.com/dep")\nfunc TestN(t *testing.T) { t.Log(dep.N) }\n',
    }
    root = make_repo(tmp_path / CHECKOUT, files)
    monkeypatch.setenv("GOSUMDB", "off")
    monkeypatch.setenv("GOFLAGS", "-modcacherw")
    outside(root, f"GOPROXY=file://{tmp_path}/proxy go mod tidy")
    assert inside(root, "GOPROXY=off go test ./...").startswith("ok")
    assert "(cached)" in inside(root, "GOPROXY=off go test ./...")
    assert "downloading" in inside(
        root, f"GOPROXY=file://{tmp_path}/proxy go test ./...", network=True, readable=(f"{tmp_path}/proxy",)
    )


@pytest.mark.parametrize("network", [False, True])
def test_cargo(tmp_path, network):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    dep = make_repo(tmp_path / "dep", {"Cargo.toml": package.format("dep"), "src/lib.rs": "pub const N: u8 = 2;"})
    files = {
        "Cargo.toml": package.format("app") + f'[dependencies]\ndep = {{ git = "file://{dep}" }}\n',
        "src/lib.rs": "#[test] fn two() { assert_eq!(dep::N, 2) }",
    }
    root = make_repo(tmp_path / CHECKOUT, IGNORED | files)
    if not network:
        outside(root, "cargo fetch")
    assert "1 passed" in inside(root, "cargo test", network=network, readable=(str(dep),) * network)


@pytest.fixture
def postgres():
    with postgres_server() as (programs, port):
        yield port, f"{programs}/psql -p {port} -U test -d postgres -Atc 'select 6 * 7'"


@pytest.mark.parametrize("host", ["localhost", "/tmp"])
def test_ports_reaches_a_local_postgresql(tmp_path, postgres, host, backend):
    if (host, backend) == ("/tmp", "landlock-4"):
        pytest.skip("Landlock opens a single unix socket only from level 9")
    port, query = postgres
    with Shell(tmp_path, Sandbox("required")) as shell:
        closed = shell.run(f"{query} -h {host}", 60)
    assert closed.code == 2 and "sandbox.ports" in closed.output
    assert inside(make_repo(tmp_path / CHECKOUT, {}), f"{query} -h {host}", ports=(port,)) == "42\n"
