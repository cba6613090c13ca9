"""Pawl against itself: start-up, quick commands, a long list and a large repository. The model is scripted."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from scratch import TEST, environment, git, make_project

from pawl.testing import ScriptedModel, call

RUNS = 7


def seconds(command, **options):
    started = time.monotonic()
    subprocess.run(command, capture_output=True, check=True, **options)
    return time.monotonic() - started


def python(code):
    return median(seconds([sys.executable, "-c", code]) for _ in range(RUNS))


def quick_commands(scratch):
    root, env = make_project(scratch, {f"f{n}": TEST.format("f") for n in range(20)}), environment(scratch, None)
    bare = python("pass")
    for command in ("status", "--help"):
        took = median(seconds(["pawl", command], cwd=root, env=env) for _ in range(RUNS))
        print(f"pawl {command}: {took * 1000:.0f} ms, {took / bare:.1f} times `python -c pass`")


def start_up(scratch, files):
    root = make_project(scratch, {"one": TEST.format("one")})
    for number in range(files):
        (folder := root / f"lib/part{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.txt").write_text(f"{number}\n")
    git(root, "add", "-A")
    git(root, "-c", "gc.auto=0", "commit", "--allow-empty", "-qm", "Add files")
    time.sleep(1)  # git reads a file in full while its time is that of the index
    git(root, "status")
    taken = []
    for _ in range(RUNS):
        with ScriptedModel([call("give_up", reason="Only the start counts.")] * 2) as model:
            for baseline in root.glob(".git/pawl/baselines/*"):
                baseline.unlink()
            started, command = time.time(), ["pawl", "run", "--feature", "one"]
            subprocess.run(command, cwd=root, env=environment(scratch, model), capture_output=True)
            taken.append(model.times[0] - started)
    return median(taken)


def per_feature(scratch, done):
    """Ten more features, each proven by a check, so that no test runner's own time is counted."""
    root, names = make_project(scratch, {}, test=None), [f"f{n}" for n in range(done + 11)]
    listed = [{"id": name, "status": "pending", "check": f"test -f {name}"} for name in names]
    for entry in listed[:done]:
        entry |= {"status": "done", "check": "true", "evidence": [entry["id"]]}
        (root / entry["id"]).touch()
    (root / "feature_list.json").write_text(json.dumps({"features": listed}, indent=2))
    git(root, "rm", "-rq", "tests")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Get this far")

    def reply(request):
        name = re.search(r"feature `(\w+)`", request["messages"][0]["content"][0]["text"])[1]
        return (
            call("complete_task", summary="") if request["messages"][1:] else call("write_file", path=name, content="")
        )

    with ScriptedModel(reply) as model:
        seconds(["pawl", "run"], cwd=root, env=environment(scratch, model))
        return (model.times[-1] - model.times[1]) / 10


def in_scratch(measure, *arguments):
    with tempfile.TemporaryDirectory() as scratch:
        return measure(Path(scratch), *arguments)


if __name__ == "__main__":
    in_scratch(quick_commands)
    sdk, small, large = (
        python("import anthropic, os; os._exit(0)"),
        in_scratch(start_up, 0),
        in_scratch(start_up, 50_000),
    )
    print(f"Start to first request: {small:.2f} s, of which the SDK's import is {sdk:.2f} s")
    print(f"Added by 50,000 files: {large - small:.2f} s")
    few, many = in_scratch(per_feature, 20), in_scratch(per_feature, 200)
    print(f"Runner's time per feature: {few:.2f} s with 20 done, {many:.2f} s with 200, {many / few:.2f} times")
