"""The stages that keep new files out of a commit when they are no part of the work."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pawl.core.hooks import Note
from pawl.core.text import some
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate
from pawl.proof.protection import is_of_tests
from pawl.proof.results import covers
from pawl.workspace.app import DATA

SCRATCH = re.compile(
    r"""(.*\.(orig|rej|bak|swp|tmp) | .*~ | (.*/)?nohup\.out
       | [^/]*\.log | \.?(scratch|tmp|temp|debug|repro|reproduce)([_-][^/]*|\d*)\.\w+ | \.?(scratch|tmp)/.*)""",
    re.VERBOSE,
)


def scratch_files(candidate: Candidate) -> Note | None:
    """They are known by their names. One that the rest of the work refers to stays."""
    suspects = [path for path in _unasked(candidate) if SCRATCH.fullmatch(path)]
    if not suspects:
        return None
    repo = candidate.checkout.repo
    patch = repo.git("diff-tree", "--patch", candidate.base, repo.with_paths(candidate.tree, candidate.base, suspects))
    added = "\n".join(line for line in patch.splitlines() if line.startswith("+") and not line.startswith("+++"))
    scratch = [path for path in suspects if not _is_used(path, added)]
    return _leave_out(candidate, scratch, "they look like scratch files") if scratch else None


def suite_litter(candidate: Candidate) -> Note | None:
    """A new file is the suite's own if the suite writes it again once it is removed, and passes all the same."""
    is_served = candidate.checkout.settings["serve"]  # an app makes its database only where there is none
    suspects = [
        path for path in _unasked(candidate) if path in candidate.rewritten or (is_served and DATA.search(path))
    ]
    if not suspects or not candidate.after:
        return None
    tree = candidate.checkout.repo.with_paths(candidate.tree, candidate.base, suspects)
    candidate.checkout.show(candidate.base, tree)
    proof = candidate.proof
    with proof.shell() as shell:
        after = proof.survey(shell)
    if after.passed < candidate.after.passed or not all((candidate.root / path).exists() for path in suspects):
        candidate.show()
        return None
    Baseline(candidate.checkout, proof, tree).keep(after)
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


def _leave_out(candidate: Candidate, paths: Sequence[str], why: str) -> Note:
    candidate.tree = candidate.checkout.repo.with_paths(candidate.tree, candidate.base, paths)
    candidate.left_out += paths
    candidate.show()
    return Note(f"These were removed, as {why}: {some(paths)}. To keep one, write it again and name it in `summary`.")
