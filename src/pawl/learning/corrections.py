"""What there is to learn from: the user's words, a writer's comments, and objections that keep coming back."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.events import WorkRefused
from pawl.core.journal import Journal, journal_paths
from pawl.features.feature import Feature
from pawl.proof.check_programs import without_commits
from pawl.workspace.git import Repo
from pawl.workspace.places import shared_state_dir, state_dir

RECURRING = 3  # features that were sent back
MOST_FAILURES, MOST_RUNS = 8, 30


class Change(NamedTuple):
    before: str  # a commit
    after: str  # a commit
    why: str = ""  # what was said against it, where a correction has several


class Correction(NamedTuple):
    kind: Literal["rejection", "review", "note", "file", "failures"]
    origin: str  # where it came from, in a few words
    text: str
    rejected: Sequence[Change] = ()  # with none, the gate needs examples
    feature: str = ""
    is_requested: bool = False  # with --remember

    @property
    def id(self) -> str:
        return _digest(self.origin, self.text)

    @property
    def keys(self) -> list[str]:
        """What is recorded once it has been learnt from."""
        return [each.after for each in self.rejected] if self.kind == "failures" else [self.id]


def of_feature(repo: Repo, feature: Feature) -> list[Correction]:
    """Each rejection, and each note that was given with --remember."""
    found, commits = [], list[str]()
    for said in feature.feedback:
        if said.kind == "note":
            notes = [Correction("note", "a note given with --remember", said.text, (), feature.id, True)]
            found += notes if said.remember else []
            continue
        rejected = []
        if said.commit and (commit := repo.resolve(f"{said.commit}^0")) and repo.resolve(f"{commit}^"):
            commits.append(commit)  # a second rejection may be of what the first commit did
            before = without_commits(repo, f"{commit}^", commits[:-1]) if commits[1:] else repo.resolve(f"{commit}^")
            rejected = [Change(before, commit)]
        origin = " ".join(filter(None, [f"the rejection of {feature.id}", said.commit and f"({said.commit})"]))
        found.append(Correction("rejection", origin, said.text, rejected, feature.id, said.remember))
        commits = [] if said.kind == "reverted" else commits
    return found


def recurring(repo: Repo) -> list[Correction]:
    """The first objection to each feature in recent runs, as one correction. The gate decides whether any recurs."""
    known, first = _learnt(repo.root), dict[str, Change]()
    for path in journal_paths(state_dir(repo.root))[:MOST_RUNS]:
        for each in Journal(path).all(WorkRefused):
            if each.feature not in first and repo.resolve(f"{each.commit}^0"):  # git drops it after some weeks
                first[each.feature] = Change(repo.resolve(f"{each.commit}^"), each.commit, each.text)
    new = {id: change for id, change in first.items() if change.after not in known}
    ids = list(new)[:MOST_FAILURES]
    correction = Correction("failures", f"the objections to {', '.join(ids)}", "", [new[id] for id in ids])
    return [correction] if len(ids) >= RECURRING else []


def rejected_commits(features: Iterable[Feature]) -> list[str]:
    """The start of each one's hash."""
    return [said.commit for feature in features for said in feature.feedback if said.commit]


def unlearnt(root: Path, corrections: Iterable[Correction]) -> list[Correction]:
    known = _learnt(root)
    return [each for each in corrections if not known.issuperset(each.keys)]


def mark_learnt(root: Path, correction: Correction) -> None:
    with _record(root).open("a") as record:
        record.writelines(f"{key}\n" for key in correction.keys)


def _learnt(root: Path) -> set[str]:
    return set(_record(root).read_text().split()) if _record(root).exists() else set()


def _record(root: Path) -> Path:
    return shared_state_dir(root) / "learnt"


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:12]
