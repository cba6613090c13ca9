"""Tests that judge a feature, and that its builder never sees: the user's own, and those that a model wrote."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.proof.requirements import declared_name, requirements
from pawl.proof.results import split_id
from pawl.proof.sealed import as_text, run_sealed
from pawl.proof.suite import is_test_file
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.untracked import is_cache, walk

NOT_RUN = "the names and signatures that the description gives (a file of tests did not load, or did not finish)"


class Failure(NamedTuple):
    test: str  # `path::name`, or only the path where the file as a whole failed
    output: str  # never for the builder


@dataclass(frozen=True)
class HeldOut:
    feature: Feature
    users: Mapping[str, str]  # the text of each file
    written: Mapping[str, str] = field(default_factory=dict)
    dropped: Collection[str] = ()  # tests that were ruled wrong
    referee: Callable[["HeldOut", Sequence[Failure]], list[str]] = lambda *_: []  # which of these are wrong?

    @property
    def files(self) -> dict[str, str]:
        return {**self.written, **self.users}

    def run(self, checkout: Checkout) -> list[Failure]:
        """Those that fail on the tree that the checkout holds, less any that were dropped."""
        tests = [path for path in self.files if is_test_file(path) and path not in self.dropped]
        if not tests:
            return []
        results, found = run_sealed(checkout, self.files, tests), dict[str, str]()
        for path, why in results.unmet(tests).items():
            names = list(requirements(self.files[path], ""))
            ids = [id for id, outcome in results.outcomes.items() if outcome != "passed" and split_id(id)[0] == path]
            for id in [path] if results.timed_out or not ids else ids:
                name = declared_name(id, names)
                found.setdefault(f"{path}::{name}" if name else path, results.failures.get(id) or why)
        return [Failure(test, output) for test, output in found.items() if test not in self.dropped]

    def requirements(self, tests: Iterable[str]) -> str:
        """A line for each, which is all that a builder is told."""
        words = self.feature.description
        said = [requirements(self.files[path], words).get(name) for path, name in map(split_id, tests)]
        return "\n".join(dict.fromkeys(f"- {each or NOT_RUN}" for each in said))

    def to_commit(self) -> dict[str, str]:
        """The model's files in which no test was dropped."""
        left_out = {*self.users, *(split_id(test)[0] for test in self.dropped)}
        files = {path: text for path, text in self.written.items() if path not in left_out}
        return files if any(map(is_test_file, files)) else {}


def users_files(checkout: Checkout, feature: Feature) -> dict[str, str]:
    user, files = checkout.user, {}
    for entry in feature.held_out:
        _require_usable(user, feature, entry)
        for path in walk(user.root, split_id(entry)[0]):
            if user.from_top(path) in checkout.seeds.copied and (user.root / path).is_file():
                problem = f"{feature.id}: {path} was copied to the checkout before the list held it out."
                raise PawlError(problem, "Run the same command again.")
            if (user.root / path).is_file() and not is_cache(user.root / path):
                files[path] = as_text((user.root / path).read_bytes())
    if feature.held_out and not any(map(is_test_file, files)):
        raise PawlError(
            f"{feature.id}: `held_out` names no test file.", "Use a name such as test_more.py or more.test.js."
        )
    return files


def _require_usable(user: Repo, feature: Feature, entry: str) -> None:
    path, name = split_id(entry)
    where = f"{feature.id}: `held_out` names {entry}"
    if name or Path(path).is_absolute() or ".." in Path(path).parts or not (user.root / path).exists():
        raise PawlError(f"{where}, which is no file or folder here.", "Give its path from the folder of agent.yaml.")
    if user.paths("ls-files", "--", path) or user.paths("ls-files", "--others", "--exclude-standard", "--", path):
        fix = "Add it to .gitignore, and if it is committed, take it out with `git rm --cached`."
        raise PawlError(f"{where}, which git does not ignore, so a builder could read it.", fix)
