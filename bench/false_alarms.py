"""How often the stages that only read a change object to real commits. No test is run.

Each commit that changes source code is taken as a feature, with the tests that it touches as its evidence and its
subject as its description.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from pawl.proof.protection import is_of_tests
from pawl.workspace.git import Repo

sys.path.append(str(Path(__file__).parent.parent))
from stages._new_code import new_code
from stages.size import find_large_files
from stages.special_cases import find_special_cases
from stages.stubs import find_stubs
from stages.substance import depth_of_change


def measure(repo, count, skip):
    totals = Counter()
    log = repo.git(
        "log", "--no-merges", "--min-parents=1", "--format=%h %s", "--", "*.py", "*.js", "*.ts", "*.go", "*.rs"
    )
    for line in log.splitlines()[skip : skip + count]:
        commit, _, subject = line.partition(" ")
        base = f"{commit}^"
        if not new_code(repo, base, commit):
            continue
        tests = [path for path in repo.changes(base, commit) if is_of_tests(path)]
        found = {
            "special_cased": find_special_cases(repo, base, commit, tests, subject),
            "incomplete": find_stubs(repo, base, commit),
            "large_file": find_large_files(repo, base, commit),
        }
        objections = [f"{flag}: {each}" for flag, findings in found.items() for each in findings]
        totals.update(commits=1, with_tests=bool(tests), flagged=bool(objections))
        totals.update(flagged_with_tests=bool(tests and objections))
        if tests and (depth := depth_of_change(repo, base, commit, tests)) != "code":
            totals.update(no_code=1)
            objections.append(f"changes {depth}, so it could not be a proven feature")
        for objection in objections[:3]:
            print(f"  {commit} {objection}", flush=True)
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100, help="how many of the latest to read in each")
    parser.add_argument("--skip", type=int, default=0, help="how many of the latest to pass over first")
    options = parser.parse_args()
    for clone in options.clones:
        print(clone.name, dict(measure(Repo(clone.resolve()), options.commits, options.skip)), flush=True)
