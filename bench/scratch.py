"""A throwaway project and a clean environment, for the benchmarks that run Pawl."""

import json
import subprocess
import sys
from pathlib import Path

PRICE = {"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5}  # the default model's
TEST = (
    "import unittest\nimport {0}\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        assert {0}.DONE\n"
)


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def start_repository(root):
    git(root, "init", "-q")
    git(root, "config", "user.name", "Bench")
    git(root, "config", "user.email", "bench@example.com")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")


def make_project(scratch, tests, **settings):
    """A feature for each of `tests`, by id. One whose test is None has no evidence yet."""
    listed = [
        {"id": id, "status": "pending", "evidence": [f"tests/test_{id}.py"] * bool(test)} for id, test in tests.items()
    ]
    files = {
        "agent.yaml": json.dumps({"test": "python -m unittest", **settings}),
        "feature_list.json": json.dumps({"features": listed}, indent=2),
        "tests/__init__.py": "",
        **{f"tests/test_{id}.py": test for id, test in tests.items() if test},
    }
    root = scratch / "project"
    (root / "tests").mkdir(parents=True)
    for name, text in files.items():
        (root / name).write_text(text)
    start_repository(root)
    return root


def environment(scratch, model):
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(scratch),
        **(model.env if model else {}),
    }
