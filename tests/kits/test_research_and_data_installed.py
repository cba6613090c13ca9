"""Both kits from a built wheel: without their extras, then with them."""

import os
import subprocess
import sys

import pytest
from databases import sqlite_shop
from project import ROOT, copy_of_the_checkout, sh
from repos import make_repo, put
from sites import Site, article

from pawl.testing import ScriptedModel, call, say

pytestmark = pytest.mark.slow


def test_a_wheel_names_each_missing_extra_and_then_works_in_and_out_of_git(tmp_path):
    checkout, venv = copy_of_the_checkout(tmp_path / "pawl"), tmp_path / "venv"
    sh("uv", "build", "--quiet", "--native-tls", "--wheel", cwd=checkout)
    (wheel,) = checkout.glob("dist/*.whl")
    sh("uv", "venv", "--quiet", "--python", sys.executable, venv)
    install = ["uv", "pip", "install", "--quiet", "--native-tls", "--python", venv, "-c", ROOT / "requirements.lock"]
    sh(*install, wheel)
    folders = [tmp_path / "plain", make_repo(tmp_path / "repository", {})]
    for folder in folders:
        put(folder, {"agent.yaml": "database: shop.db\nresearch: {allow_private: [127.0.0.1]}\n"})
        sqlite_shop(folder / "shop.db")

    def ask(kit, folder, turns):
        with ScriptedModel([*turns, say("Done.")]) as model:
            command = [venv / "bin/pawl", "ask", "--kit", kit, "Look it up."]
            return subprocess.run(
                command, cwd=folder, env=os.environ | model.env, capture_output=True, text=True
            ), model

    with Site() as site:
        uses = {
            "research": [call("fetch_page", url=site.serve("/a", article("It cost 2050 pounds.")))],
            "data": [call("describe_schema"), call("run_query", sql="SELECT sum(cents) FROM paid")],
        }
        for kit, turns in uses.items():
            done, model = ask(kit, folders[0], turns)
            assert (done.returncode, model.requests) == (2, []) and f"`{kit}` extra is not installed" in done.stderr
            sh(*install, f"{wheel}[{kit}]")
            for folder in folders:
                done, model = ask(kit, folder, turns)
                assert (done.returncode, done.stdout) == (0, "Done.\n") and "2050" in model.told(len(turns) - 1)
                assert "Warning" not in done.stderr
            sh(venv / "bin/pawl", "eval", "--kit", kit, "--scripted", "--repeats", "1", cwd=folders[0])
