"""Landing with a slow suite, and the start of a second run on a real node_modules. The model is scripted.

Usage: python bench/checkouts.py [OTHER_PAWL]. Another installation's `pawl`, such as a release's, is timed too.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from parallel import NAMES, reply
from scratch import TEST, environment, git, make_project

from pawl.testing import ScriptedModel

SLOW = "import time, unittest\n\n\nclass Test(unittest.TestCase):\n    def test_slow(self):\n        time.sleep(10)\n"
PACKAGES = {"vitest": "^4", "eslint": "^9", "typescript": "^5", "jest": "^30"}
SANDBOX = {"mode": "required"}


def commit(root, files):
    for name, text in files.items():
        (root / name).write_text(text)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "More")


def slow_suite(pawl, scratch):
    root = make_project(scratch, {name: TEST.format(name) for name in NAMES}, sandbox=SANDBOX)
    commit(root, {"tests/test_slow.py": SLOW})
    with ScriptedModel(reply) as model:
        started = time.monotonic()
        subprocess.run(
            [pawl, "run", "--jobs", "8"], cwd=root, env=environment(scratch, model), capture_output=True, check=True
        )
        return time.monotonic() - started


def second_start(pawl, scratch):
    """Seconds to the first request. Each run names the feature, which the last one left blocked."""
    root, waits = make_project(scratch, {"one": TEST.format("one")}, sandbox=SANDBOX), []
    commit(root, {"package.json": json.dumps({"devDependencies": PACKAGES}), ".gitignore": "node_modules/\n"})
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=root, capture_output=True, check=True)
    subprocess.run([pawl, "init"], cwd=root, capture_output=True, check=True)
    commit(root, {})
    for _ in range(8):
        with ScriptedModel() as model:
            env, started = environment(scratch, model) | registry_settings(), time.time()
            subprocess.run([pawl, "run", "--feature", "one"], cwd=root, env=env, capture_output=True, check=False)
            waits.append(model.times[0] - started)
    return median(waits[1:])


def registry_settings():
    """The runs have a HOME of their own, so npm is told where the user's registry is."""
    asked = subprocess.run(["npm", "config", "get", "registry"], capture_output=True, text=True, check=True)
    passed = {name: value for name, value in os.environ.items() if name == "NODE_EXTRA_CA_CERTS"}
    return {"npm_config_registry": asked.stdout.strip(), **passed}


if __name__ == "__main__":
    for pawl in [str(Path(sys.executable).with_name("pawl")), *sys.argv[1:]]:
        for measure, label in ((slow_suite, "16 features, a 10 s suite, 8 jobs"), (second_start, "second start")):
            with tempfile.TemporaryDirectory() as scratch:
                print(f"{pawl}: {label}: {measure(pawl, Path(scratch)):.2f} s", flush=True)
