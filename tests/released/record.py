"""Records what a release leaves on disk, for the tests beside this file.

Usage: PYTHON tests/released/record.py FOLDER, where PYTHON has that release installed, and FOLDER's name
is a key of SCENES. The model is scripted.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import replace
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


def make_project(listed=(), **changed):
    """By default, three features with the user's own tests."""
    shutil.rmtree(BASE, ignore_errors=True)
    tests = {} if listed else {f"tests/test_{name}.py": TEST.format(name) for name in NAMES}
    listed = listed or [{"id": name, "status": "pending", "evidence": [f"tests/test_{name}.py"]} for name in NAMES]
    settings = {"test": "python -m unittest", "sandbox": {"mode": "off"}, "safety_rails": {"max_attempts": 1}} | changed
    files = {
        "agent.yaml": json.dumps(settings),
        "feature_list.json": json.dumps({"features": listed}, indent=2),
        "init.sh": "true\n",
        "notes.md": "Notes.\n",
        "strings.resx": "<data>1</data>\n",
        ".gitignore": ".env\n",
        ".env": "MODE=mine\n",
        "tests/__init__.py": "",
        **tests,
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


def write(path, content):
    return call("write_file", path=path, content=content)


def with_tests_to_write(**settings):
    """A project with one feature that has no evidence. Returns the turns that write its tests and held-out tests."""
    make_project([{"id": "one", "description": "Write one.py.", "status": "pending"}], held_out=True, **settings)
    held_out = TEST.format("one").replace("DONE", "DONE is True  # HELD OUT")
    held_out = held_out.replace("    def", "    # Requirement: DONE is a boolean\n    def")
    return [
        write("tests/test_one.py", TEST.format("one")),
        call("complete_task", summary="Tests written.", evidence=["tests/test_one.py"]),
        write("tests/test_more.py", held_out),
        call("complete_task", summary="Held-out tests written.", evidence=["tests/test_more.py"]),
    ]


def question():
    """The builder has written a file, had a call queued and asked a question. A message has come since."""
    tools = ["read_file", "write_file", "complete_task", "give_up", "ask_user"]
    turns = with_tests_to_write(tools=[*tools, {"name": "bash", "privilege": "write_gated"}])
    turns += [write("partial.py", "HALF = 1\n"), call("bash", command="echo approved > deployed.txt")]
    play([*turns, call("ask_user", question="Which style?", options=["Plain", "Fancy"])], "run")
    sh("pawl", "tell", "Keep it short.", "--feature", "one")


def killed_in_second_attempt():
    turns = with_tests_to_write(safety_rails={"max_attempts": 2})
    turns += [write("one.py", "DONE = 0  # first attempt\n"), call("give_up", reason="A wrong start.")]
    turns += [write("partial.py", "HALF = 1\n"), call("bash", command=f"touch {BASE}/now; sleep 60")]
    play(turns, "run", kill_at="now")


def finished():
    """One feature done, one blocked with saved work and one rejected, a thread and a memory."""
    play([say("It has three parts.")], "ask", "What is here?", "--thread", "chat")
    turns = [call("remember", topic="layout", notes="One module a feature."), *solve("one")]
    play([*turns, write("two.py", "DONE = 0\n"), call("give_up", reason="Too hard."), *solve("three")], "run")
    sh("pawl", "reject", "three", "Give it a docstring.")


def waiting_commits():
    play([*solve("one"), *solve("two")], "run", "--worktree", "--feature", "one", "--feature", "two")


def ceiling():
    """The builder's first reply uses up the run's money."""
    turns = [*with_tests_to_write(), replace(write("partial.py", "HALF = 1\n"), output_tokens=1_000_000)]
    play(turns, "run", "--max-cost", "0.15")


SCENES = {
    "0.1.0": (killed, side_branch, killed_job),
    "format-2": (question, killed_in_second_attempt, finished, waiting_commits, ceiling),
}


def anonymous(entry):
    if "__pycache__" in entry.name:
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    os.environ.clear()
    os.environ.update(PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin", HOME=str(BASE / "home"))
    for scene in SCENES[Path(sys.argv[1]).name]:
        make_project()
        scene()
        if (cache := BASE / "project/.git/pawl/settings.json").exists():  # it names the place of the built-in kit
            cache.write_text(cache.read_text().replace(json.loads(cache.read_text())["kits"][0], "/installed"))
        with tarfile.open(Path(sys.argv[1], f"{scene.__name__}.tar.xz"), "w:xz") as archive:
            archive.add(BASE, ".", filter=anonymous)
    shutil.rmtree(BASE)
