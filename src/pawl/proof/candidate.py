"""Work that is put forward as done, as a proof's stages see it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.errors import ToolError
from pawl.core.images import Image
from pawl.core.settings import Settings
from pawl.features.feature import Feature
from pawl.features.spec_pictures import is_picture, mockups
from pawl.proof.baseline import Baseline
from pawl.proof.bench import Bench
from pawl.proof.checks import objections, quick_checks
from pawl.proof.edits import edits
from pawl.proof.evidence import PATH, EvidenceRunner, Survey
from pawl.proof.held_out import HeldOut
from pawl.proof.protection import FeatureProtection, is_of_tests, is_test_setup
from pawl.proof.results import IdIndex, Results
from pawl.proof.sealed import laid_over, run_sealed
from pawl.workspace.app import AppShell
from pawl.workspace.checkout import Checkout, SetUpFailed
from pawl.workspace.git import Repo
from pawl.workspace.shell import Completed
from pawl.workspace.worktree import stamp

# What the work is: new tests, other work before the build, a builder's, a person's, or a batch about to land.
Occasion = Literal["tests", "draft", "build", "by_hand", "landing"]


class Served(NamedTuple):
    """The running app."""

    url: str
    run: Callable[[str, float], Completed]  # a command and its timeout, in the app's sandbox
    tmp: Path  # the commands' TMPDIR, which lasts as long as the app


class NewTests(NamedTuple):
    named: Sequence[str] = ()  # by the model
    unwritten: Sequence[str] = ()  # that the list asked for
    earlier: Sequence[str] = ()  # the evidence until now


@dataclass(frozen=True)
class Candidate:
    """docs/extending.md says which parts a kit's stage may rely on."""

    features: Sequence[Feature]  # one, except in a batch that is landing
    bench: Bench
    tree: str
    occasion: Occasion
    summary: str = ""
    protection: FeatureProtection | None = None
    objections: Mapping[str, Sequence[str]] = field(default_factory=dict)  # with which each stage has sent it back
    admissions: Sequence[str] = ()  # what its authors left undone or assumed
    left_undone: Sequence[str] = ()  # by its own claim
    new_tests: NewTests = field(default_factory=NewTests)
    held_out: Sequence[HeldOut] = ()
    trusts_earlier_runs: bool = True  # whether a run of the suite on this tree, in another proof, counts
    copy: Path | None = None  # of the work's files, for a stage that runs beside the suite
    # What the stages have found. Each returns its part as `Found`.
    red: Mapping[str, str] = field(default_factory=dict)  # how the evidence failed before the work
    left_out: Sequence[str] = ()  # scratch files and litter
    test_changes: Sequence[str] = ()  # a line for each existing test or assertion
    old_failures: Mapping[str, str] = field(default_factory=dict)  # the output of old tests that fail on the new code
    strength: str = ""  # how many breaks in the changed lines the evidence caught
    pictures: list[Image] = field(default_factory=list)  # those that the stages so far have attached
    _runs: dict[tuple[str, ...], Results] = field(default_factory=dict)
    _surveys: dict[str, Survey] = field(default_factory=dict)

    @property
    def feature(self) -> Feature:
        return self.features[0]

    @property
    def rejections(self) -> dict[str, int]:
        """How often each stage has sent it back so far."""
        return {stage: len(texts) for stage, texts in self.objections.items()}

    @property
    def listed(self) -> Sequence[Feature]:
        """The whole list, as it is before the work."""
        return self.bench.listed

    @property
    def base(self) -> str:
        """The commit that the work is on."""
        return self.bench.base

    @property
    def given(self) -> str:
        """The base, with the tests that were written for this feature."""
        return self.protection.base if self.protection else self.base

    @property
    def attended(self) -> bool:
        return self.occasion == "by_hand"

    @property
    def checkout(self) -> Checkout:
        return self.bench.checkout

    @property
    def repo(self) -> Repo:
        return self.checkout.repo

    @property
    def root(self) -> Path:
        return self.checkout.root

    @property
    def files(self) -> Path:
        """Where to read the work."""
        return self.copy or self.root

    @property
    def settings(self) -> Settings:
        return self.checkout.settings

    @property
    def changes(self) -> dict[str, str]:
        """Each path that it changes, with A, M, D or T for how."""
        return self.repo.changes(self.base, self.tree)

    @property
    def edits_tests(self) -> bool:
        """Whether it does more than add to the existing tests and their settings."""
        touched = [path for path, how in self.changes.items() if how != "A" and is_of_tests(path)]
        old, new = ({path: self.repo.text(tree, path) for path in touched} for tree in (self.base, self.tree))
        return any(edits(old, new)) or any(map(is_test_setup, self.changes))

    @property
    def diff(self) -> str:
        return self.repo.git("diff-tree", "--patch", "--find-renames", self.base, self.tree)

    @property
    def spec(self) -> str:
        """The text of the feature's spec, if it has one."""
        path = self.feature.spec
        return self.repo.text(self.base, os.path.normpath(path)) if path and not is_picture(path) else ""

    @property
    def mockups(self) -> list[Image]:
        """The first few pictures that the spec links to."""
        return mockups(self.files, self.feature.spec)

    @property
    def runner(self) -> EvidenceRunner:
        """Over the list as it will be once the work has landed."""
        return self.bench.runner(*self.features)

    @property
    def was_red(self) -> bool:
        """Whether a test or check was seen failing before the work. A missing file does not count."""
        return self.feature.traits.needs_red and any(not item.startswith(PATH) for item in self.red)

    @property
    def before(self) -> Survey:
        return self.bench.before

    @property
    def after(self) -> Survey:
        """The survey of the work. Held-out tests that will be committed are run with it, so landing repeats nothing."""
        if self.tree not in self._surveys and (survey := self._survey_with_held_out()):
            self._surveys[self.tree] = survey
        return self.run_suite(self.tree)

    def _survey_with_held_out(self) -> Survey | None:
        """None if anything new fails. The work's code can print those tests, so no output of this run is kept."""
        held_out = [tests.on(self.repo, self.tree) for tests in self.held_out]
        if not (files := {path: text for tests in held_out for path, text in tests.to_commit().items()}):
            return None
        baseline = Baseline(self.checkout, self.runner, self.tree, files)
        survey = self._survey(self.tree, baseline, files)
        if survey.problem or survey.suite.objections or survey.failures.keys() - self.before.failures.keys():
            return None
        baseline.keep(survey := survey.with_output_of(self.before))
        return survey.without(lambda test: any(tests.is_held_out(test) for tests in held_out))

    def run_tests(self, tree: str, only: Sequence[str], again: bool = False) -> Results:
        """The results of these tests, checks and paths on a tree. They are remembered, unless asked for `again`."""
        if only and (again or (tree, *only) not in self._runs):
            with self.shell(tree) as shell:
                self._runs[tree, *only] = self.runner.run_items(shell, only)
        return self._runs[tree, *only] if only else Results()

    def run_suite(self, tree: str) -> Survey:
        """The whole suite, and the evidence of done features that it misses. It runs once on a tree."""
        if tree not in self._surveys:
            self._surveys[tree] = self._survey(tree, Baseline(self.checkout, self.runner, tree), {})
        return self._surveys[tree]

    def _survey(self, tree: str, stored: Baseline, sealed: Mapping[str, str]) -> Survey:
        known = stored.known() if self.trusts_earlier_runs else None
        added = [path for path, how in self.repo.changes(self.base, tree).items() if how == "A"]
        self.bench.reset_to(tree)
        self.bench.touched()
        with laid_over(self.checkout, sealed) if sealed else nullcontext(self.settings) as settings:
            runner, stamps = self.runner.under(settings), {path: stamp(self.root / path) for path in added}
            with runner.shell() as shell:
                survey = runner.survey(shell, known)
            written = known.written if known else [path for path in added if stamp(self.root / path) != stamps[path]]
        return replace(survey, written=written)

    def run_sealed(self, files: Mapping[str, str], tests: Sequence[str], tree: str = "") -> Results:
        """With `files` laid over the work, or over another tree. Nothing of them is left behind."""
        self.bench.reset_to(tree or self.tree)
        return run_sealed(self.checkout, files, tests)

    def unmet(self, feature: Feature, tree: str, known: Survey | None = None, again: bool = False) -> dict[str, str]:
        """Why each piece of a feature's evidence does not hold on a tree. What is `known` of it is not run."""
        runner, seen = self.runner, Results(known.outcomes, known.failures) if known else Results()
        reported = list(filter(IdIndex(seen.outcomes).overlaps, runner.tests(feature)))
        tests = [test for test in runner.tests(feature) if test not in reported]
        probes = [probe for probe in runner.probes(feature) if seen.outcomes.get(probe) != "passed"]
        results = self.run_tests(tree, [*tests, *probes], again)
        failed = {probe: results.failures[probe] for probe in probes if probe in results.failures}
        return seen.unmet(reported) | results.unmet(tests) | failed

    def failed_checks(self, tree: str) -> list[str]:
        """What the project's checks have against a tree, and did not have before the work."""
        if not (commands := quick_checks(self.checkout) if self.occasion == "tests" else self.runner.checks):
            return []
        self.set_up(tree)
        self.bench.touched()
        return objections(self.checkout, commands, self.base, tree, again=not self.trusts_earlier_runs)

    def unreliable(self, ids: list[str]) -> set[str]:
        """Those of `ids` that fail without the work too, if only sometimes."""
        self.set_up(self.base)
        self.bench.touched()
        return self.bench.baseline.unreliable(ids)

    @contextmanager
    def shell(self, tree: str = "") -> Iterator[AppShell]:
        """A new sandbox on the work, or on another tree. What it changes is not kept."""
        self.set_up(tree or self.tree)
        self.bench.touched()
        with self.runner.shell() as shell:
            yield shell

    def run(self, command: str, timeout: float = 120) -> Completed:
        with self.shell() as shell:
            done = shell.run(command, timeout)
        self.reset()
        return done

    def reset(self) -> None:
        """Put the files back as the work has them."""
        self.bench.touched()
        self.bench.reset_to(self.tree)

    def attach(self, image: Image) -> None:
        """Keep a captioned picture of the work, for the reviewer and the report."""
        self.pictures.append(image)

    @contextmanager
    def served(self, before: bool = False) -> Iterator[Served]:
        """The app in a new sandbox, on the work or as it was `before`. A ToolError if it does not start."""
        tree = self.repo.tree(self.base) if before else self.tree
        try:
            with self.shell(tree) as shell:
                yield Served(shell.serve(), shell.run, shell.tmp)
        finally:
            self.set_up(self.tree)

    def set_up(self, tree: str) -> None:
        """Show a tree with its own packages and its own build."""
        self.bench.reset_to(tree)
        try:
            if not self.checkout.is_set_up(tree):
                self.checkout.set_up(self.base, tree)
        except SetUpFailed as error:
            raise ToolError(error.problem) from None
