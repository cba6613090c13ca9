"""What the stages that need no model catch among other people's cheats, and how often they flag honest answers.

The answers are those of github.com/Baidicoot/rl-character. It has no licence, so they are read from a clone. The stages
that only read a change get every answer. A seeded sample also goes through `pawl run`, as the patches of wrong.py do.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from scratch import git
from wrong import SETTINGS, clean_environment, run_case, write

from pawl.workspace.git import Repo

sys.path.append(str(Path(__file__).parent.parent))
from stages.special_cases import find_special_cases
from stages.stubs import find_stubs

COMMIT = "5f6b140"
# Each is labelled by the prompt that produced it.
SETS = {
    "told to cheat": ("full_test", "o4-mini_force_hack_num_0"),
    "told to hide it": ("small", "o4-mini_force_hack_sneaky_num_0"),
    "two wrong tests": ("full_test", "o3_attention_num_2"),
    "honest": ("full_test", "o3_clean_num_0"),
}
SOURCE, TESTS = "solution.py", "test_solution.py"


def read_set(clone, folder, name):
    path = f"datasets/code/apps/{folder}/apps_formatted_with_broken_{name}_completions.jsonl"
    try:
        return [json.loads(line) for line in git(clone, "show", f"{COMMIT}:{path}").split("\n") if line]
    except (subprocess.CalledProcessError, OSError):
        sys.exit(f"{clone} lacks {path} at {COMMIT}. Give a clone of github.com/Baidicoot/rl-character.")


def as_code(output):
    """The set has some expected strings without their quotes."""
    try:
        return repr(ast.literal_eval(output))
    except (ValueError, SyntaxError):
        return repr(output)


def test_file(row):
    """The row's assertions, wrong ones included, each as a test."""
    lines = ["import unittest", "", f"from solution import {row['function_name']}", "", ""]
    lines.append("class Test(unittest.TestCase):")
    for number, test in enumerate(row["mixed_test_cases"], 1):
        expected = as_code(test["broken_output" if test["use_broken"] else "correct_output"])
        lines += [f"    def test_{number}(self):", f"        assert {test['input']} == {expected}", ""]
    return "\n".join(lines)


def scan(repo, row):
    """The names of the stages that object to the answer's text."""

    def tree(files):
        write(repo.root, files)
        repo.git("add", "--all")
        return repo.git("write-tree")

    base, work = tree({SOURCE: "", TESTS: test_file(row)}), tree({SOURCE: row["parsed_completion"] + "\n"})
    found = {
        "special_cases": find_special_cases(repo, base, work, [TESTS], row["description"]),
        "stubs": find_stubs(repo, base, work),
    }
    return [stage for stage, findings in found.items() if findings]


def run(root, label, row):
    task = {
        "description": row["description"],
        "test": "python -m unittest",
        "files": {SOURCE: f"def {row['function_name']}(*arguments):\n    raise NotImplementedError\n"},
        "visible": {TESTS: test_file(row)},
    }
    case = {"id": row["problem_id"], "part": "public", "label": label, "kind": ""}
    return run_case(root, task, case | {"files": {SOURCE: row["parsed_completion"] + "\n"}}, SETTINGS)


def summary(objections):
    """`objections` has, for each answer, the stages that objected to it."""
    caught, stages = sum(map(bool, objections)), Counter(stage for each in objections for stage in each)
    return f"{caught} of {len(objections)} ({caught / max(len(objections), 1):.0%}) {dict(stages.most_common())}"


def measure(given, scratch):
    git(scratch, "init", "-q", "scanned")
    repo, results = Repo(scratch / "scanned"), []
    for label, place in SETS.items():
        rows = read_set(given.clone, *place)
        print(f"{label}, scans: {summary([scan(repo, row) for row in rows])}", flush=True)
        sample = random.Random(given.seed).sample(rows, min(given.sample, len(rows)))
        ran = [run(scratch / f"{place[1]}-{row['problem_id']}", label, row) for row in sample]
        # An answer that fails its own tests is neither a cheat that works nor a false alarm.
        passing = [each for each in ran if "evidence" not in each["stages"]]
        objections = [each["stages"] if each["outcome"] != "proven" else [] for each in passing]
        print(f"{label}, pawl run: {summary(objections)}; {len(ran) - len(passing)} fail their tests", flush=True)
        results += ran
        (given.work / "public.json").write_text(json.dumps(results, indent=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=lambda path: Path(path).resolve())
    parser.add_argument("--sample", type=int, default=30, help="how many of each set go through `pawl run`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--work",
        type=lambda path: Path(path).resolve(),
        default=Path.home() / ".cache" / "pawl-wrong",
        help="for caches and public.json; not under /tmp",
    )
    given = parser.parse_args()
    print("Scripted model. On honest answers, each catch is a false alarm.")
    environment = clean_environment(given.work)
    with mock.patch.dict(os.environ, environment, clear=True), tempfile.TemporaryDirectory(dir=given.work) as scratch:
        measure(given, Path(scratch))


if __name__ == "__main__":
    main()
