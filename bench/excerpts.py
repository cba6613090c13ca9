"""How often the first message holds the code that a maintainer went on to change. No test is run, and no model.

Each of a repository's latest commits that changed tests and existing code is a feature, on its parent, with the
commit's message as its description. It is looked up twice: by the message alone, and with the new tests as evidence.
"""

import argparse
import re
import tempfile
from pathlib import Path
from statistics import mean

from scratch import git
from unidiff import PatchSet

from pawl.core.outline import definitions, is_source
from pawl.proof.excerpts import find, text_of
from pawl.proof.protection import is_of_tests
from pawl.proof.suite import is_test_file
from pawl.runner.briefing import CODE_BUDGET
from pawl.workspace.git import Repo

MOST_FILES = 5  # of source; a wider commit is a sweep, not a feature


def is_code(path):
    return is_source(path) and not is_of_tests(path)


def candidates(clone):
    """The commits that changed tests and source, newest first."""
    for entry in git(clone, "log", "--no-merges", "--name-only", "--format=%x00%H", "origin/HEAD").split("\0")[1:]:
        commit, *paths = entry.split()
        if any(map(is_test_file, paths)) and 0 < sum(map(is_code, paths)) <= MOST_FILES:
            yield commit


def edits(patch):
    """Where the old code was changed, as (path, line from 0). Only indented code counts, which leaves out imports."""
    return [
        (file.path, hunk.source_start - 1)
        for file in patch
        if file.is_modified_file and not file.is_rename and is_code(file.path)
        for hunk in file
        if re.match(r"[ \t]", next((line.value for line in hunk if line.value.strip()), ""))
    ]


def new_tests(repo, files):
    """The ids of the innermost definitions that the commit touched."""
    for file in files:
        added = {line.target_line_no - 1 for hunk in file for line in hunk if line.is_added and line.value.strip()}
        touched = [each for each in definitions(text_of(repo, file.path).split("\n")) if added & set(each.lines)]
        outer = {each.names[:-1] for each in touched}
        tests = [each for each in touched if each.names not in outer]
        yield from ["::".join([file.path, *each.names]) for each in tests] or [file.path]


def score(repo, message, evidence, changed):
    """Whether any edit is shown, the share of them that is, and the characters of source and of everything."""
    shown = find(repo, message, evidence, "", CODE_BUDGET).excerpts
    held = [any(each.path == path and line in each.lines for each in shown) for path, line in changed]
    sizes = [(path, len("\n".join(text_of(repo, path).split("\n")[at.start : at.stop]))) for path, at in shown]
    return any(held), mean(held), sum(size for path, size in sizes if is_code(path)), sum(size for _, size in sizes)


def replay(clone, most):
    repo, alone, with_tests = Repo(clone), [], []
    for commit in candidates(clone):
        patch = PatchSet(repo.git("diff", "-U0", "--no-renames", f"{commit}^", commit) + "\n")
        tests = [file for file in patch if is_test_file(file.path) and not file.is_removed_file]
        if not (tests and (changed := edits(patch))):
            continue
        message = git(clone, "log", "-1", "--format=%B", commit)
        git(clone, "checkout", "--quiet", "--force", f"{commit}^")
        alone.append(score(repo, message, [], changed))
        git(clone, "checkout", "--quiet", commit, "--", *(file.path for file in tests))
        with_tests.append(score(repo, message, list(new_tests(repo, tests)), changed))
        if len(alone) == most:
            break
    return {"message": alone, "message and tests": with_tests}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=40)
    options = parser.parse_args()
    print("| Repository | Given | Commits | Hits | Edits shown | Source, kB | Of it in misses | All, kB |")
    for source in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder).resolve()
            git(clone, "clone", "--quiet", "--shared", "--no-checkout", str(source.resolve()), ".")
            git(clone, "update-ref", "--no-deref", "refs/remotes/origin/HEAD", "HEAD")
            for given, scores in replay(clone, options.commits).items():
                hits, shares, code, everything = zip(*scores, strict=True)
                missed = [0 if hit else size for hit, size in zip(hits, code, strict=True)]
                sizes = " | ".join(f"{mean(each) / 1000:.1f}" for each in (code, missed, everything))
                print(
                    f"| {source.name} | {given} | {len(hits)} | {sum(hits)} | {mean(shares):.0%} | {sizes} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
