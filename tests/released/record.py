"""Records what a release leaves on disk, for the tests beside this file.

Usage: PYTHON tests/released/record.py FOLDER, where PYTHON has that release installed. The model is scripted.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from pawl.testing import ScriptedModel, call, say

TEST = """import unittest


class Test(unittest.TestCase):
    def test_it(self):
        import {0}

        assert {0}.DONE
"""
NAMES = ("one", "two", "three")
BASE = Path(tempfile.gettempdir(), "released")


def solve(name):
    return [call("write_file", path=f"{name}.py", content="DONE = True\n"), call("complete_task", summary="Written.")]


def sh(*command):
    subprocess.run(command, cwd=BASE / "project", capture_output=True, check=False)


def make_project():
    shutil.rmtree(BASE, ignore_errors=True)
    listed = [{"id": name, "status": "pending", "evidence": [f"tests/test_{name}.py"]} for name in NAMES]
    settings = {"test": "python -m unittest", "sandbox": {"mode": "off"}, "safety_rails": {"max_attempts": 1}}
    files = {
        "agent.yaml": json.dumps(settings),
        "feature_list.json": json.dumps({"features": listed}, indent=2),
        "init.sh": "true\n",
        "notes.md": "Notes.\n",
        "strings.resx": "<data>1</data>\n",
        ".gitignore": ".env\n",
        ".env": "MODE=mine\n",
        "tests/__init__.py": "",
        **{f"tests/test_{name}.py": TEST.format(name) for name in NAMES},
    }
    for name, text in files.items():
        (BASE / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (BASE / "project" / name).write_text(text)
    sh("git", "init", "--initial-branch=main", "--template=")
    sh("git", "config", "user.name", "Test")
    sh("git", "config", "user.email", "test@example.com")
    for name in ("step_cap", "protect_files", "complete_task", "write_file", "run_tests"):
        sh("pawl", "kit", "eject", name)
    sh("git", "add", "--all")
    sh("git", "commit", "--message=Start")


def play(turns, *arguments, kill_at=None):
    with ScriptedModel(turns) as model:
        process = subprocess.Popen(["pawl", *arguments], cwd=BASE / "project", env=os.environ | model.env)
        if kill_at:
            while not (BASE / kill_at).exists():
                time.sleep(0.05)
            process.kill()
        process.wait()


def killed():
    """One feature done, one blocked, a thread, a memory, and a kill in the middle of the third feature."""
    play([say("It has three parts.")], "ask", "What is here?", "--thread", "chat")
    turns = [call("remember", topic="layout", notes="One module a feature."), *solve("one")]
    turns += [call("write_file", path="two.py", content="DONE = 0\n"), call("give_up", reason="Too hard.")]
    turns += [call("read_file", path="strings.resx"), solve("three")[0]]
    turns += [call("bash", command="echo 'touch tampered' >> init.sh"), call("bash", command="touch ../now; sleep 60")]
    play(turns, "run", kill_at="now")


def side_branch():
    play(solve("one"), "run", "--worktree", "--feature", "one")


def killed_job():
    turns = [solve("one")[0], call("bash", command=f"touch {BASE}/now; sleep 60")]
    play(turns, "run", "--jobs", "2", "--feature", "one", kill_at="now")


def dropped_in():
    """`pawl init` in a project with two languages."""
    shutil.rmtree(BASE)
    files = {
        "pyproject.toml": "[project.optional-dependencies]\ndev = []\ntests = []\n",
        "my web/package.json": '{"scripts": {"test": "jest"}}\n',
        "Makefile": "all:\n",
    }
    for name, text in files.items():
        (BASE / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (BASE / "project" / name).write_text(text)
    sh("git", "init", "--initial-branch=main", "--template=")
    sh("git", "add", "--all")
    sh("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Start")
    sh("pawl", "init")
    (BASE / "project/.git/pawl/python").write_text("/installed/python")
    for link in (BASE / "project/.claude/skills").glob("pawl-*"):
        link.unlink()
        link.symlink_to(f"installed/{link.name.removeprefix('pawl-')}")


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    os.environ.clear()
    os.environ.update(PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin", HOME=str(BASE / "home"))
    for scene in (killed, side_branch, killed_job, dropped_in):
        make_project()
        scene()
        with tarfile.open(Path(sys.argv[1], f"{scene.__name__}.tar.xz"), "w:xz") as archive:
            archive.add(BASE, ".", filter=anonymous)
    shutil.rmtree(BASE)
