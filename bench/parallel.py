"""16 independent features with a scripted model that takes 2 s a reply: one job, eight jobs, and a worker killed.

The last needs the `cluster` extra. Usage: python bench/parallel.py
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from scratch import PRICE, TEST, environment, git, make_project

from pawl.testing import ScriptedModel, call

sys.path.append(str(Path(__file__).parent.parent / "tests/support"))
from clusters import Cluster

NAMES = [f"part{number}" for number in range(16)]
CEILING = 10


def reply(request):
    name = re.search(r"feature `(\w+)`", request["messages"][0]["content"][0]["text"])[1]
    steps = [
        call("read_file", path=f"tests/test_{name}.py"),
        call("write_file", path=f"{name}.py", content="DONE = True\n"),
        call("run_tests"),
        call("complete_task", summary="Written."),
    ]
    return replace(steps[len(request["messages"]) // 2], delay=2)


def run(scratch, model, *flags, meanwhile=lambda: None):
    root = make_project(scratch, {name: TEST.format(name) for name in NAMES}, safety_rails={"max_cost_usd": CEILING})
    started, command = time.monotonic(), ["pawl", "run", "--json", *flags]
    process = subprocess.Popen(command, cwd=root, env=environment(scratch, model), stdout=-1, stderr=subprocess.DEVNULL)
    meanwhile()
    report = json.loads(process.communicate()[0])
    assert process.returncode == 0 and len(git(root, "log", "--oneline").splitlines()) == 1 + len(NAMES), report
    return time.monotonic() - started, Decimal(str(report["cost_usd"]))


def timed(jobs):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(reply) as model:
        return run(Path(scratch), model, "--jobs", str(jobs))[0]


def lose_a_worker():
    with (
        tempfile.TemporaryDirectory() as scratch,
        ScriptedModel(reply) as model,
        Cluster(Path(scratch, "dask")) as cluster,
    ):
        for _ in range(4):
            cluster.add_worker(model.env)

        def kill():
            while len(model.requests) < 10:  # each of the four is in the middle of its first feature
                time.sleep(0.05)
            cluster.workers[0].kill()

        _, counted = run(Path(scratch), model, "--cluster", cluster.address, meanwhile=kill)
        assert model.bill(PRICE) <= counted <= CEILING
        return f"all 16 landed; billed ${model.bill(PRICE):.2f}, counted ${counted:.2f}, ceiling ${CEILING}"


if __name__ == "__main__":
    os.environ["PATH"] = environment(Path(), None)["PATH"]
    one, eight = timed(1), timed(8)
    print(f"Scripted model. 1 job: {one:.0f} s. 8 jobs: {eight:.0f} s, {one / eight:.1f} times as fast.", flush=True)
    print(f"One of four Dask workers killed: {lose_a_worker()}.")
