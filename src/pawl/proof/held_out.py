"""Tests that judge a feature, and that its builder never sees: the user's own, and those that a model wrote."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.proof.requirements import declared_name, declared_tests, requirements
from pawl.proof.results import overlap, split_id
from pawl.proof.sealed import as_bytes, as_text, run_sealed
from pawl.proof.suite import is_test_file
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.untracked import is_cache, walk

UNCHANGED = "Unchanged:"  # begins the comment on a test of nearby behaviour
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
    originals: Mapping[str, str] = field(default_factory=dict)  # the project's own text of files in `written`
    named: Sequence[str] = ()  # by their writer
    is_missing: bool = False  # a session was to write some, and did not
    referee: Callable[["HeldOut", Sequence[Failure]], list[str]] = lambda *_: []  # which of these are wrong?

    @property
    def nearby(self) -> dict[str, str]:
        """Files that test what the feature is not meant to change. They guard one proof, and are not committed."""
        return {path: text for path, text in self.written.items() if UNCHANGED in text and path not in self.originals}

    @property
    def files(self) -> dict[str, str]:
        """Those that the work has to pass."""
        return {**{path: text for path, text in self.written.items() if path not in self.nearby}, **self.users}

    def on(self, repo: Repo, tree: str) -> Self:
        """With the writer's additions made to the files as `tree` has them."""
        now = {path: as_text(repo.content(tree, path)) for path in self.originals}
        merged = {path: _merged(repo, now[path], old, self.written[path]) for path, old in self.originals.items()}
        return replace(self, written={**self.written, **merged}, originals=now)

    def new_tests(self, path: str) -> list[str]:
        """The names of those that the project's own file does not have."""
        return list(Counter(declared_tests(self.files[path])) - Counter(declared_tests(self.originals.get(path, ""))))

    def additions(self, path: str) -> str:
        old, new = self.originals.get(path, "").splitlines(True), self.files[path].splitlines(True)
        return "".join(unified_diff(old, new, path, path, n=10)) if old else self.files[path]

    @property
    def selection(self) -> list[str]:
        """What to run. In a file of the project's, that is the ids that the writer named, if they miss no new test."""
        chosen = []
        for path in [path for path in self.files if is_test_file(path) and path not in self.dropped]:
            ids, new = [id for id in self.named if split_id(id)[0] == path], self.new_tests(path)
            is_exact = path in self.originals and new and {declared_name(id, new) for id in ids} == set(new)
            chosen += ids if is_exact else [path]
        return chosen

    def is_held_out(self, test: str) -> bool:
        path, name = split_id(test)
        is_projects = name and path in self.originals and not declared_name(test, self.new_tests(path))
        return path in self.files and not is_projects

    def run(self, checkout: Checkout) -> list[Failure]:
        """Those that fail on the tree that the checkout holds, less any that were dropped."""
        tests = self.on(checkout.repo, checkout.record.tree)
        if not (selection := tests.selection):
            return []
        results, found = run_sealed(checkout, tests.files, selection), dict[str, str]()
        for item, why in results.unmet(selection).items():
            path = split_id(item)[0]
            ids = [id for id, outcome in results.outcomes.items() if outcome != "passed" and overlap(item, id)]
            for id in filter(tests.is_held_out, [path] if results.timed_out or not ids else ids):
                name = declared_name(id, tests.new_tests(path))
                found.setdefault(f"{path}::{name}" if name else path, results.failures.get(id) or why)
        return [Failure(test, output) for test, output in found.items() if test not in self.dropped]

    def requirements(self, tests: Iterable[str]) -> str:
        """A line for each, which is all that a builder is told."""
        words = self.feature.description
        said = [requirements(self.files[path], words).get(name) for path, name in map(split_id, tests)]
        return "\n".join(dict.fromkeys(f"- {each or NOT_RUN}" for each in said))

    def to_commit(self) -> dict[str, str]:
        """The model's files in which no test was dropped."""
        left_out = {*self.users, *self.nearby, *(split_id(test)[0] for test in self.dropped)}
        files = {path: text for path, text in self.written.items() if path not in left_out}
        return files if any(map(is_test_file, files)) else {}


def _merged(repo: Repo, ours: str, original: str, theirs: str) -> str:
    """Through files, since a builder can read git's objects. Two additions at one place are both kept."""
    if ours == original:
        return theirs
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in "abc"]
        for path, text in zip(paths, (ours, original, theirs), strict=True):
            path.write_bytes(as_bytes(text))
        return as_text(repo.raw("merge-file", "--stdout", "--union", *map(str, paths)))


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
