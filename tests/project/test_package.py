"""Pawl outside its checkout, and the promises that the test suite itself must keep."""

import json
import os
import re
import shutil
import socket
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from host import solve
from project import ROOT, copy_of_the_checkout, sh

import pawl


def test_no_test_can_reach_a_hosted_model():
    addresses = {"ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"}
    for name in [*addresses, "OPENAI_BASE_URL"]:
        assert os.environ[name].startswith("http://127.0.0.1:")
    assert "dummy" in os.environ["ANTHROPIC_API_KEY"] and not os.listdir(Path.home())
    assert {name for name in os.environ if "ANTHROPIC" in name or "CLAUDE" in name} == {"ANTHROPIC_API_KEY", *addresses}
    with pytest.raises(AssertionError, match="tried to reach"):
        socket.getaddrinfo("model.invalid", 443)


def test_every_public_name_loads_and_none_loads_the_sdk():
    script = "import sys, pawl; [getattr(pawl, name) for name in pawl.__all__]; print('anthropic' in sys.modules)"
    assert "tool" in pawl.__all__ and sh(sys.executable, "-c", script) == "False\n"


def test_tools_and_hooks_use_only_the_public_api_and_core_only_the_standard_library():
    for path in [*ROOT.glob("**/tools/*.py"), *ROOT.glob("**/hooks/*.py")]:
        if not path.relative_to(ROOT).parts[0].startswith("."):
            assert "from pawl." not in path.read_text() and "import pawl." not in path.read_text(), path
    modules = ", ".join(f"pawl.core.{path.stem}" for path in (ROOT / "src/pawl/core").glob("[!_]*.py"))
    sh(sys.executable, "-S", "-c", f"import {modules}", cwd=ROOT / "src")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_installed_pawl_does_the_main_job_from_off_the_path(make_host, tmp_path, source):
    checkout, venv = copy_of_the_checkout(tmp_path / "pawl"), tmp_path / "venv"
    wanted = f"git+file://{checkout}"
    if source == "wheel":
        sh("uv", "build", "--quiet", "--native-tls", cwd=checkout)  # by way of the source distribution
        (wanted,) = checkout.glob("dist/*.whl")
        names = zipfile.ZipFile(wanted).namelist()
        assert "pawl/builtin/hooks/step_cap.py" in names and "pawl/builtin/feature_list.json" not in names
    sh("uv", "venv", "--quiet", "--python", sys.executable, venv)
    sh("uv", "pip", "install", "--quiet", "--native-tls", "--python", venv, "-c", ROOT / "requirements.lock", wanted)
    shutil.rmtree(checkout)
    host = make_host(test=f"{venv}/bin/python -m unittest")
    host.script(solve())
    os.environ["PATH"] = "/usr/bin:/bin"
    sh(venv / "bin/pawl", "init", cwd=host.root)
    sh("make", "agent", cwd=host.root)
    assert host.statuses() == {"add": "done"} and host.clean()


def test_the_package_and_the_changelog_agree_on_the_version_and_the_plugin_has_none():
    """Claude Code updates a plugin only when its version changes, and takes the commit for one that is left out."""
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert "version" not in json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    assert re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[0] == version
