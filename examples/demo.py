"""`make demo [MODEL=NAME]`: drop Pawl into a scratch copy of textkit/ and run `make agent` there."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pawl import PawlError
from pawl.workspace.sandbox.backends import find_backend

EXAMPLE = Path(__file__).with_name("textkit")
# These would point git or make at whatever started the demo.
INHERITED = ("GIT_", "MAKE", "MFLAGS", "MODEL", "REPO", "ARGS")


class Scratch:
    def __init__(self, model: str) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="textkit-"))
        shutil.copytree(EXAMPLE, self.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*cache*"))
        hosted = model.partition(":")[0] != "local"
        hidden = INHERITED if hosted else (*INHERITED, "ANTHROPIC_")  # no key, so no bill
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        if model != "local":
            rails = "max_cost_usd: 1" if hosted else "max_steps: 3"
            (self.root / "agent.yaml").write_text(
                f"model: {json.dumps(model)}\narchitecture: {'react' if hosted else 'direct'}\n"
                f"test: python -m pytest\nsafety_rails:\n  {rails}\n"
            )
        if not hosted:
            self._opt_out_of_a_missing_sandbox()

    def _opt_out_of_a_missing_sandbox(self) -> None:
        try:
            find_backend()
        except PawlError:
            print("No sandbox works here. The demo's model has no tools, so the demo goes on with `sandbox.mode: off`.")
            print("The three small functions that it writes are tested with your rights.")
            with (self.root / "agent.yaml").open("a") as settings:
                settings.write("sandbox:\n  mode: off\n")

    def run(self, command: str) -> int:
        return subprocess.call(command, shell=True, cwd=self.root, env=self.env)

    def show(self, command: str) -> int:
        print(f"\n$ {command}", flush=True)
        return self.run(command)

    def statuses(self) -> dict[str, str]:
        report = subprocess.check_output(["pawl", "status", "--json"], cwd=self.root, env=self.env)
        return {feature["id"]: feature["status"] for feature in json.loads(report)["features"]}


def demo(model: str) -> int:
    started, project = time.monotonic(), Scratch(model)
    print(f"textkit has three features with failing tests. Model: {model}. Working in {project.root}", flush=True)
    if project.run(
        "git init -q && git config user.name 'Pawl demo' && git config user.email demo@example.com"
        " && git config commit.gpgsign false && git add -A && git commit -q -m 'Start textkit'"
    ) or project.show("pawl init"):
        return 2
    project.show("make agent")  # make turns every failure into 2, so the statuses tell how it went
    project.show("git --no-pager log --oneline")
    project.show("pawl status")
    statuses = project.statuses()
    endings = ("done", "blocked", "waiting")
    done, blocked, waiting = ([id for id in statuses if statuses[id] == status] for status in endings)
    print(f"\nProven: {len(done)} of {len(statuses)} features, in {time.monotonic() - started:.0f} s.")
    if blocked:
        print(f"Blocked: {', '.join(blocked)}. The model could not pass those tests, so that work was not committed.")
    if waiting:
        print(f"Waiting for you: {', '.join(waiting)}. `pawl questions` says why.")
    finished = len(done + blocked + waiting) == len(statuses)
    if not finished:
        print("The run stopped early; the reason is above.")
    print(f"Look around: cd {project.root}")
    return 0 if finished else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="a hosted model, which costs up to $1, or local:NAME (default: local)")
    try:
        sys.exit(demo(parser.parse_args().model or "local"))
    except KeyboardInterrupt:
        sys.exit(130)
