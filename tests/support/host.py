"""A small project with the kit dropped in, run through the real commands against a scripted model."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import psutil
from click.testing import CliRunner
from repos import commit, git, make_repo, put

from pawl.cli.main import pawl
from pawl.testing import ScriptedModel, call
from pawl.workspace.checkouts import checkouts_folder
from pawl.workspace.git import Repo

STUBS = "def add(a, b):\n    raise NotImplementedError\n\n\ndef negate(a):\n    raise NotImplementedError\n"
ADD = STUBS.replace("raise NotImplementedError", "return a + b", 1)
BOTH = ADD.replace("raise NotImplementedError", "return -a")
PRICE = {"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5}  # the default model's


def unit_test(body, imports="from sums import *"):
    """unittest starts in a fraction of pytest's time, and a run starts it several times."""
    return f"import unittest\n{imports}\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {body}\n"


FILES = {
    "sums.py": STUBS,
    "tests/__init__.py": "",
    "tests/test_add.py": unit_test("assert add(2, 3) == 5"),
    "tests/test_negate.py": unit_test("assert negate(2) == -2"),
    ".gitignore": "*.ignored\n",
}


def feature(id, **fields):
    return {"id": id, "description": f"Write {id}.", "status": "pending", "evidence": [f"tests/test_{id}.py"], **fields}


def write(path, content):
    return call("write_file", path=path, content=content)


def bash(command, **arguments):
    return call("bash", command=command, **arguments)


def claim(**arguments):
    return call("complete_task", **{"summary": "It is written.", **arguments})


def solve(content=ADD):
    return [write("sums.py", content), claim()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def alive(marker):
    """The processes that have `marker` as an argument."""
    return [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or ())]


class Host:
    flags = ()  # given to every run

    def __init__(self, root, sandbox, features=("add",), files=None, rails=None, **settings):
        self.root, self.model, self.closing = make_repo(Path(root), {**FILES, **(files or {})}), None, ExitStack()
        self.settings = {
            "test": "python -m unittest",
            "sandbox": {"mode": sandbox},
            "safety_rails": {"max_attempts": 1, **(rails or {})},
            **settings,
        }
        listed = [feature(each) if isinstance(each, str) else each for each in features]
        self.put({"feature_list.json": json.dumps({"features": listed}, indent=2) + "\n"})
        self.configure()

    def configure(self, **settings):
        self.settings |= settings
        self.put({"agent.yaml": json.dumps(self.settings, indent=2)})
        self.commit()

    def put(self, files):
        put(self.root, files)

    def commit(self):
        commit(self.root)

    def read(self, path):
        return (self.root / path).read_text()

    def git(self, *arguments):
        return git(self.root, *arguments).strip()

    def clean(self):
        return not self.git("status", "--porcelain")

    def checkouts(self):
        listed = self.git("worktree", "list", "--porcelain").split("\n\n")
        return [Path(entry.splitlines()[0].removeprefix("worktree ")) for entry in listed if "locked pawl" in entry]

    @property
    def checkout(self):
        """Where the first job works, whether or not it is there yet."""
        return checkouts_folder(Repo(self.root)) / "0/tree" / self.root.name

    def kept(self):
        """Every path in any commit or any saved work."""
        return set(self.git("log", "--all", "--format=", "--name-only").splitlines())

    def meanwhile(self, action, turns, before=1, **options):
        """Script `turns`. The user does `action` while the model works on the turn with that number."""
        pending = list(enumerate(turns))

        def reply(request):
            number, turn = pending.pop(0) if pending else (-1, call("give_up", reason="The script is over."))
            if number == before:
                action()
            return turn

        return self.script(reply, **options)

    def listed(self):
        return {each["id"]: each for each in json.loads(self.read("feature_list.json"))["features"]}

    def statuses(self):
        return {id: each["status"] for id, each in self.listed().items()}

    def script(self, turns, **options):
        self.model = self.closing.enter_context(ScriptedModel(turns, **options))
        os.environ.update(self.model.env)
        return self.model

    def cli(self, *arguments, cwd=".", input=None):
        """In this process, which saves importing the SDK each time. An unexpected exception fails the test."""
        with chdir(self.root / cwd):
            result = CliRunner().invoke(pawl, arguments, input=input, catch_exceptions=False)
        assert not (self.model and self.model.violations), self.model.violations
        return result

    def run(self, turns=None, *flags):
        """With no `turns`, the last script goes on. Unless refused, the result has `.report` and `.features`."""
        if turns is not None:
            self.script(turns)
        result = self.cli("run", "--json", *self.flags, *flags)
        if result.stdout:
            result.report = json.loads(result.stdout)
            result.features = {each["id"]: each for each in result.report["features"]}
        return result

    def finish(self, turns=None, *flags):
        """`run`, and then what the user does under --worktree to get the commits."""
        result = self.run(turns, *flags)
        if "--worktree" in self.flags and self.git("branch", "--list", "pawl/work"):
            self.git("merge", "--ff-only", "pawl/work")
        return result

    def start(self, *arguments, cwd=None):
        """In a process of its own, for tests that signal it."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(["pawl", *(arguments or ["run", *self.flags])], cwd=cwd or self.root, **quiet)
        self.closing.callback(process.wait)
        self.closing.callback(process.kill)
        return process

    def events(self, type=None):
        events = map(json.loads, self.cli("trace", "--json").stdout.splitlines())
        return [event for event in events if type in (None, event["type"])]
