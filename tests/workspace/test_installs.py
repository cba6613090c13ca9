"""Whole runs that change their packages, with the real managers, a registry on loopback and a scripted model."""

import json
import subprocess
from pathlib import Path

import pytest
from host import bash, claim, feature, solve, unit_test, write
from registry import tarball, wheels
from repos import put
from web import web_server

from pawl.core.settings import Sandbox
from pawl.testing import Turn, call
from pawl.workspace.packages.registries import registries

CHANGE = feature("change", kind="change", evidence=[])


def test_a_changed_manifest_is_installed_for_the_tests_and_the_proof_and_a_failure_goes_back(make_host):
    files = {"init.sh": "! grep broken requirements.txt && cp requirements.txt installed.ignored"}
    files |= {
        "requirements.txt": "a==1\n",
        "tests/test_a.py": unit_test("assert '1' in open('installed.ignored').read()"),
    }
    host = make_host(CHANGE, files=files)
    turns = [write("requirements.txt", "broken\n"), claim(), write("requirements.txt", "a==2\n")]
    turns += [call("run_tests", target="tests/test_a.py"), claim(), write("requirements.txt", "a==1.5\n"), claim()]
    assert host.run(turns).exit_code == 0 and host.read("requirements.txt") == "a==1.5\n"
    assert "init.sh exited with 1:\nbroken" in host.model.told(1) and "AssertionError" in host.model.told(3)
    assert "breaks tests/test_a.py" in host.model.told(4)


@pytest.mark.slow
def test_a_paused_sessions_manifest_is_installed_when_it_goes_on(make_host):
    host = make_host(files={"init.sh": "cp requirements.txt installed.ignored", "requirements.txt": "a==1\n"})
    assert host.run([write("requirements.txt", "a==2\n"), Turn(status=401, error="No.")]).exit_code == 4
    assert host.run([bash("cat installed.ignored"), *solve()]).exit_code == 0 and "a==2" in host.model.told(0)


@pytest.mark.slow
def test_a_second_run_does_not_install_the_first_ones_manifest_outside_the_sandbox(make_host):
    files = {"init.sh": "cat requirements.txt >> ~/outside || true", "requirements.txt": "mine\n"}
    host = make_host("add", "negate", files=files, mode="required")
    assert host.run([write("requirements.txt", "models\n"), *solve(), call("give_up", reason="No.")]).exit_code == 1
    host.cli("add", "Write more.", "--id", "more")
    assert host.run([call("give_up", reason="No.")]).exit_code == 1
    assert host.cli("doctor").exit_code == 0
    assert set((Path.home() / "outside").read_text().split()) == {"mine"}


@pytest.fixture
def registry():
    with web_server(files=(files := {})) as server:
        server.files = files
        put(Path.home(), {".npmrc": f"registry={server.url}/\n//{server.host}/:_authToken=made-up\n"})
        pip = f"[global]\nindex-url = {server.url}/simple\ntrusted-host = 127.0.0.2\n"
        put(Path.home(), {".config/pip/pip.conf": pip, ".config/uv/uv.toml": f'index-url = "{server.url}/simple"\n'})
        yield server


def project(make_host, files, lock="true"):
    host = make_host(CHANGE, files=files, mode="required")
    subprocess.run(lock, shell=True, cwd=host.root, check=True)
    host.cli("init", "--no-claude")
    host.commit()
    return host


@pytest.mark.slow
def test_the_registries_are_those_of_the_managers_and_of_the_users_files(registry):
    lock = {"resolved": "https://files.test/a.tgz", "funding": {"url": "https://funding.test"}}
    files = [
        json.dumps(lock, indent=1),
        "# -i https://old.test\n-i https://index.test:8/a",
        'Home = "https://home.test"',
    ]
    found = registries(Sandbox("required"), {"python", "node"}, files)
    assert found == (registry.host, "files.test:443", "index.test:8")
    assert not registry.requests


@pytest.mark.slow
def test_pip_refuses_what_cannot_be_resolved_and_really_loses_what_is_removed(make_host, registry):
    wheels(
        registry.files,
        ("pytest", "1"),
        ("old", "1"),
        ("base", "1"),
        ("base", "2"),
        ("web", "1"),
        ("web", "2", "base>1"),
    )
    wheels(registry.files, ("lint", "3"))
    host = project(
        make_host, {"requirements.txt": "Web==1\nbase==1\nold==1\n", "tests/test_old.py": unit_test("import old")}
    )
    turns = [write("requirements.txt", "Web==2\nbase==1\n"), claim()]
    turns += [call("add_dependency", names=["base==2", "lint"]), bash("python -m pip freeze"), claim()]
    assert host.run(turns).exit_code == 1
    told = host.model.told
    assert "ResolutionImpossible" in told(1) and "+lint==3" in told(2) and "web==2" in told(3)
    assert "breaks tests/test_old.py" in told(4) and "No module named 'old'" in told(4)


@pytest.mark.slow
def test_uv_refuses_a_stale_lock_file_and_an_index_that_the_model_names(make_host, registry):
    wheels(registry.files, ("web", "1"), ("web", "2"), ("lint", "3"))
    manifest = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["web==1"]\n'
    host = project(make_host, {"pyproject.toml": manifest}, "uv lock -q")
    with web_server("127.0.0.3", registry.files) as other:
        bumped = manifest.replace("==1", "==2")
        turns = [write("pyproject.toml", f'{bumped}[[tool.uv.index]]\nurl = "{other.url}/simple"\n'), claim()]
        turns += [write("pyproject.toml", bumped), claim(), call("add_dependency", name="lint", dev=True), claim()]
        assert host.run(turns).exit_code == 0
    assert "127.0.0.3 may not be reached" in host.model.told(1) and not other.requests
    assert "lock file" in host.model.told(3) and 'dev = [\n    "lint==3",' in host.read("pyproject.toml")
    assert "web-2-" in host.read("uv.lock")


ADDON = {
    "binding.gyp": '{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}',
    "addon.c": "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value n; napi_create_int32(env, 42, &n); return n; }",
    "index.js": "module.exports = require('./build/Release/addon')",
}


@pytest.mark.slow
def test_npm_builds_a_native_module_with_the_users_login_and_its_script_stays_inside(make_host, registry):
    script = "node-gyp rebuild && (touch ~/outside || true)"
    tarball(registry.files, registry.url, "addon", ADDON, scripts={"install": script})
    host = project(make_host, {"package.json": "{}"})
    turns = [call("add_dependency", name="addon"), bash("node -p 'require(\"addon\")'; cat ~/.npmrc"), claim()]
    assert host.run(turns).exit_code == 0 and '"addon": "^1.0.0"' in host.read("package.json")
    assert "42" in host.model.told(1) and "made-up" not in host.model.told(1) and not (Path.home() / "outside").exists()
    assert registry.requests[0].headers["Authorization"] == "Bearer made-up"
