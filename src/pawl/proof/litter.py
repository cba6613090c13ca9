"""The stages that keep new files out of a commit when they are no part of the work."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pawl.core.hooks import Found, Note, Verdict
from pawl.core.text import some
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate
from pawl.proof.protection import is_of_tests
from pawl.proof.results import covers
from pawl.workspace.app import DATA
from pawl.workspace.patches import PATCH_OPTIONS, parse_patch

SCRATCH = re.compile(
    r"""(.*\.(orig|rej|bak|swp|tmp) | .*~ | (.*/)?nohup\.out
       | [^/]*\.log | \.?(scratch|tmp|temp|debug|repro|reproduce)([_-][^/]*|\d*)\.\w+ | \.?(scratch|tmp)/.*)""",
    re.VERBOSE,
)


def scratch_files(candidate: Candidate) -> list[Verdict] | None:
    """They are known by their names. One that the rest of the work refers to stays."""
    suspects = [path for path in _unasked(candidate) if SCRATCH.fullmatch(path)]
    if not suspects:
        return None
    repo = candidate.repo
    patch = repo.git(
        "diff-tree", *PATCH_OPTIONS, candidate.base, repo.with_paths(candidate.tree, candidate.base, suspects)
    )
    added = "".join(line.value for file in parse_patch(patch) for hunk in file for line in hunk if line.is_added)
    scratch = [path for path in suspects if not _is_used(path, added)]
    return _leave_out(candidate, scratch, "they look like scratch files") if scratch else None


def suite_litter(candidate: Candidate) -> list[Verdict] | None:
    """A new file is the suite's own if the suite writes it again once it is removed, and passes all the same."""
    is_served = candidate.settings["serve"]  # an app makes its database only where there is none
    suspects = [
        path for path in _unasked(candidate) if path in candidate.after.written or (is_served and DATA.search(path))
    ]
    if not suspects:
        return None
    tree = candidate.repo.with_paths(candidate.tree, candidate.base, suspects)
    with candidate.shell(tree) as shell:  # it has to run now, to leave its files
        after = candidate.runner.survey(shell)
    if candidate.after.passed - after.passed or not all((candidate.root / path).exists() for path in suspects):
        return None
    Baseline(candidate.checkout, candidate.runner, tree).keep(after)
    return _leave_out(candidate, suspects, "the tests write them")


def _unasked(candidate: Candidate) -> list[str]:
    """The new files that neither the feature nor the claim names. Files that a person added are always kept."""
    feature = candidate.feature
    words = f"{feature.description} {feature.check} {candidate.summary}"
    new = [path for path, how in candidate.changes.items() if how == "A" and not candidate.attended]
    return [path for path in new if path not in words and not any(covers(item, path) for item in feature.evidence)]


def _is_used(path: str, added: str) -> bool:
    """A test's data counts, since tests often take all the files of a folder."""
    file = PurePosixPath(path)
    imported = rf"""(import|from|require|mod)\b.*\b{re.escape(file.stem)}\b"""
    is_backup = file.suffix in (".orig", ".rej", ".bak", ".swp", ".tmp") or path.endswith("~")
    if file.name in added:
        return True
    return not is_backup and (file.suffix == ".go" or is_of_tests(path) or bool(re.search(imported, added)))


def _leave_out(candidate: Candidate, paths: Sequence[str], why: str) -> list[Verdict]:
    tree = candidate.repo.with_paths(candidate.tree, candidate.base, paths)
    note = Note(f"These were removed, as {why}: {some(paths)}. To keep one, write it again and name it in `summary`.")
    return [Found(tree=tree, left_out=[*candidate.left_out, *paths]), note]
