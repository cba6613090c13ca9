"""Kill the runner with SIGKILL at seeded random instants, start it again each time, and check what it promised.

The model is scripted. Usage: python bench/soak.py [KILLS] [SEED]
"""

import json
import multiprocessing
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from decimal import Decimal
from itertools import takewhile
from pathlib import Path

import psutil
from scratch import PRICE, TEST, environment, git, make_project

from pawl.testing import ScriptedModel, call
from pawl.testing.unscripted import task_of

FEATURES = ("one", "two", "three")
CEILING, NAP = 50, f"600.{os.getpid()}"
RAILS = {"max_attempts": 1, "max_cost_usd": CEILING, "max_steps": 500, "max_test_cycles": 500}
TESTS = {name: TEST.format(name) for name in FEATURES} | {"three": None}  # the model writes the last one's test


def steps(name, writing_tests):
    if writing_tests:
        test = f"tests/test_{name}.py"
        return [
            call("write_file", path=test, content=TEST.format(name)),
            call("complete_task", summary="", evidence=[test]),
        ]
    return [
        call("write_file", path=f"{name}.txt", content="early work\n"),
        call("bash", command=f"echo {os.urandom(8).hex()} >> {name}.effects; setsid sleep {NAP} & sleep 0.1"),
        call("write_file", path=f"{name}.py", content="DONE = True\n"),
        call("run_tests"),
        call("complete_task", summary="Written."),
    ]


def reply(request):
    """The next step that has not been seen to succeed. Work that is reported done is never done again."""
    task = task_of(request)
    blocks = [block for message in request["messages"] for block in message["content"]]
    since = takewhile(lambda block: block.get("text") != task, reversed(blocks))  # earlier sessions come before it
    succeeded = sum(block["type"] == "tool_result" and not block["is_error"] for block in since)
    time.sleep(0.03)
    return steps(re.search(r"feature `(\w+)`", task)[1], task.startswith("Write the tests"))[succeeded]


def runner(root, env, flags):
    from pawl.cli.main import pawl

    os.environ.clear()
    os.environ.update(env)
    os.chdir(root)
    sys.stdout = sys.stderr = open(root.parent / "output.txt", "a", buffering=1)  # noqa: SIM115
    pawl(["run", *flags])


def survivors():
    for _ in range(50):
        if not (found := [each for each in psutil.process_iter(["cmdline"]) if NAP in (each.info["cmdline"] or ())]):
            break
        time.sleep(0.1)
    return found


def faults(root, model):
    lines = [line for path in root.glob(".git/pawl/runs/*") for line in path.read_text().splitlines()]
    counted = sum(Decimal(json.loads(line).get("cost", 0)) for line in lines)
    tracked, effects = (
        git(root, "ls-files").split(),
        "".join(each.read_text() for each in root.glob("*.effects")).split(),
    )
    checks = {
        "lost work": all(f"{name}.{end}" in tracked for name in FEATURES for end in ("txt", "py")),
        "not one commit a feature": len(git(root, "log", "--oneline").splitlines()) == 1 + len(FEATURES),
        "repeated effect": len(effects) == len(set(effects)) >= len(FEATURES),
        "overspend": model.bill(PRICE) <= counted <= CEILING,
        "dirty tree": not git(root, "status", "--porcelain"),
        "commits left waiting": not git(root, "branch", "--list", "pawl/*"),
        "invalid request": not model.violations,
    }
    return [name for name, holds in checks.items() if not holds]


def soak(kills, seed):
    # The SDK is imported once and each runner forked, so that kills land in the work and not in the import.
    processes, dice, found, killed, runs = (
        multiprocessing.get_context("forkserver"),
        random.Random(seed),
        Counter(),
        0,
        0,
    )
    processes.set_forkserver_preload(["anthropic", "git", "jsonschema", "pawl.cli.main", "pawl.runner.loop"])
    while killed < kills:
        runs += 1
        with tempfile.TemporaryDirectory() as scratch, ScriptedModel(reply) as model:
            root = make_project(Path(scratch), TESTS, sandbox={"mode": ("auto", "off")[runs % 2]}, safety_rails=RAILS)
            env, flags = environment(scratch, model), ["--jobs", "2"] * (runs % 3 == 0)
            new = []
            while True:
                (process := processes.Process(target=runner, args=(root, env, flags))).start()
                process.join(dice.uniform(0.1, 2.5) if killed < kills else 300)
                if process.exitcode is not None:
                    break
                process.kill()
                process.join()
                killed += 1
                new += ["survivor"] * len(survivors())
            new += [f"exit {process.exitcode}"] if process.exitcode else faults(root, model)
            if new:
                print(f"Run {runs}: {new}\n{Path(scratch, 'output.txt').read_text()[-3000:]}", flush=True)
            found.update(new)
    print(f"{killed} kills over {runs} runs of {len(FEATURES)} features, scripted model: {dict(found) or 'no faults'}")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(soak(int(sys.argv[1]) if sys.argv[1:] else 200, int(sys.argv[2]) if sys.argv[2:] else 1))
